"""Serves the web viewer for stacks in this process."""

from __future__ import annotations

import atexit
import html
import os
import webbrowser
from ctypes import byref, c_char_p, c_void_p

from . import _structs
from ._channels import Channels
from ._files import decoder_command
from ._frame import BACKENDS
from ._native import Resource, check, enum_index, create, decode, encode, handle_of, int32, library
from ._stack import Stack

_open_viewers: set[Viewer] = set()


class Viewer(Resource):
    """Serves the viewer until `close()` or the end of the program, even if you keep no reference to it.

    The page follows each change of the stacks. It reads their arrays at any time, so write to those within
    `with stack.edit():`, and do not close the viewer there.

    Args:
        labels: Whole numbers, each drawn in its colour.
        fused: A second volume, such as PET on CT.
        port: 0 takes a free port.
        address: The IP address to listen on. Nothing is encrypted, so prefer an ssh tunnel to another.
        backend: As for a `Renderer`.
    """

    def __init__(self, stack: Stack | Channels, *, labels: Stack | None = None, fused: Stack | None = None,
                 port: int = 0, address: str = "127.0.0.1", backend: str = "auto") -> None:
        options = _structs.ViewerOptions(port=int32(port), backend=enum_index(backend, BACKENDS, "back end"),
                                         address=encode(address), decoder_command=decoder_command())
        if isinstance(stack, Channels):
            stack._store()
        stacks = [one.stack._handle for one in stack] if isinstance(stack, Channels) else [handle_of(stack, Stack)]
        options.more_channels = (c_void_p * len(stacks))(*(one.address for one in stacks[1:]))
        for name, layer in (("labels", labels), ("fused", fused)):
            if layer is not None:
                stacks.append(handle_of(layer, Stack))
                setattr(options, name, stacks[-1].address)
        self._live_handle = create(library.lamina_viewer_create, library.lamina_viewer_release, stacks[0],
                                   byref(options), keep=stacks)
        _open_viewers.add(self)

    @property
    def url(self) -> str:
        """The page's full address, with its secret token."""
        handle, url = self._handle, c_char_p()
        check(library.lamina_viewer_get_url(handle, byref(url)))
        return decode(url.value)

    def close(self) -> None:
        super().close()
        _open_viewers.discard(self)

    def __repr__(self) -> str:
        return "<lamina.Viewer, closed>" if self.closed else f"<lamina.Viewer at {self.url}>"

    def _repr_html_(self) -> str | None:
        return None if self.closed else f'<a href="{html.escape(self.url)}" target="_blank">Open the viewer</a>'


def view(stack: Stack | Channels, *, labels: Stack | None = None, fused: Stack | None = None, port: int = 0) -> Viewer:
    """Starts a `Viewer`, opens its page in your browser if you have one, and returns at once."""
    viewer = Viewer(stack, labels=labels, fused=fused, port=port)
    # Without a display, Python would start a text browser and wait for it.
    if any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        webbrowser.open(viewer.url)
    return viewer


@atexit.register
def _close_all() -> None:
    """Closes the viewers before Python frees the arrays that they may be reading."""
    for viewer in list(_open_viewers):
        viewer.close()
