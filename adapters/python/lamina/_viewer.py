"""Serves the web viewer for stacks in this process."""

from __future__ import annotations

import atexit
import inspect
import os
import webbrowser
from ctypes import byref, c_char_p, c_void_p
from typing import Any, Sequence

from . import _structs
from ._channels import Channels
from ._device_array import is_on_device
from ._errors import InvalidArgument, Unsupported
from ._files import decoder_command
from ._following import ChangeFollower
from ._frame import BACKENDS
from ._images import is_image
from ._layout import NeedsCopy
from ._native import Handle, Resource, check, enum_index, create, decode, encode, handle_of, int32, library
from ._notebook import ProxyEntry, cell_html, current_cell, display, ipython_shell, is_in_notebook
from ._segmentation import Segmentation
from ._stack import Stack

_open_viewers: set[Viewer] = set()


def _null_ended(handles: Sequence[Handle]) -> Any:
    return (c_void_p * (len(handles) + 1))(*(handle.address for handle in handles))


class Viewer(Resource):
    """Serves the viewer until `close()` or the end of the program, even if you keep no reference to it.

    The page follows each change of the stacks. It reads their arrays at any time, so write to those within
    `with stack.edit():`, and do not close the viewer there. It notices by itself an in-place operation on a
    PyTorch CUDA tensor, unless that is in inference mode or on another stream than the stack's.

    Args:
        labels: A `Segmentation`, or a label map. Each label is drawn in its colour.
        fused: A second volume, such as PET on CT.
        port: 0 takes a free port.
        address: The IP address to listen on. Nothing is encrypted, so prefer an ssh tunnel to another.
        backend: As for a `Renderer`.
    """

    _proxy_entry: ProxyEntry | None = None
    #: The ID of the cell in which `view` showed it, and IPython's count of that run.
    _cell: str | None = None
    _execution_count: int | None = None

    def __init__(self, stack: Stack | Channels, *, labels: Stack | Segmentation | None = None,
                 fused: Stack | None = None, port: int = 0, address: str = "127.0.0.1", backend: str = "auto") -> None:
        options = _structs.ViewerOptions(port=int32(port), backend=enum_index(backend, BACKENDS, "back end"),
                                         address=encode(address), decoder_command=decoder_command())
        if isinstance(stack, Channels):
            stack._store()
        channels = [one.stack for one in stack] if isinstance(stack, Channels) else [stack]
        maps = list(labels.maps) if isinstance(labels, Segmentation) else [] if labels is None else [labels]
        overlays = [] if fused is None else [fused]
        self._stacks = [*channels, *maps, *overlays]
        channel_handles, map_handles, overlay_handles = (
            [handle_of(one, Stack) for one in group] for group in (channels, maps, overlays))
        options.more_channels, options.more_labels = _null_ended(channel_handles[1:]), _null_ended(map_handles[1:])
        options.labels = map_handles[0].address if maps else None
        options.fused = overlay_handles[0].address if overlays else None
        self._live_handle = create(library.lamina_viewer_create, library.lamina_viewer_release, channel_handles[0],
                                   byref(options), keep=(channel_handles, map_handles, overlay_handles))
        self._followers = [ChangeFollower([(one._handle, one._on_device.array.foreign) for one in self._stacks
                                           if one._on_device is not None], [])]
        _open_viewers.add(self)

    def _follow(self, arrays: Sequence[tuple[Handle, Any]]) -> None:
        """Follows the arrays that `view` made stacks of."""
        on_host = [(stack, array) for stack, array in arrays if not is_on_device(array)]
        self._followers.append(ChangeFollower(on_host, [stack for stack, _ in arrays]))

    @property
    def url(self) -> str:
        """The page's full address, with its secret token."""
        handle, url = self._handle, c_char_p()
        check(library.lamina_viewer_get_url(handle, byref(url)))
        return decode(url.value)

    def mark_changed(self) -> None:
        """Says that you wrote to the arrays, as `Stack.mark_changed` does for each stack that is shown."""
        if self.closed:
            raise InvalidArgument("this Viewer is closed")
        for stack in self._stacks:
            stack.mark_changed()

    def close(self) -> None:
        if self._proxy_entry is not None:
            self._proxy_entry.remove()
        while self._followers:
            self._followers.pop().stop()
        super().close()
        self._stacks = []
        _open_viewers.discard(self)

    def __repr__(self) -> str:
        return "<lamina.Viewer, closed>" if self.closed else f"<lamina.Viewer at {self.url}>"

    def _repr_html_(self) -> str | None:
        if self.closed:
            return None
        if self._proxy_entry is None:
            self._proxy_entry = ProxyEntry(self.url)
        return cell_html(self.url, self._proxy_entry.url)

    def _ipython_display_(self) -> None:
        # A cell that ends with `view(...)` would show it twice.
        if self._execution_count != ipython_shell().execution_count:
            display(self._repr_html_(), repr(self))

    def _show_in_new_cell(self) -> None:
        self._ipython_display_()
        self._cell, self._execution_count = current_cell(), ipython_shell().execution_count
        # The earlier run's output is gone, but its viewers would keep their arrays alive.
        for other in list(_open_viewers):
            if self._cell is not None and other._cell == self._cell and other._execution_count != self._execution_count:
                other.close()


def _stack_of(data: Any, copy: bool = False, **options: Any) -> Stack:
    """Copies only where it must, because the page cannot follow a copy."""
    try:
        return Stack(data, **options)
    except NeedsCopy:
        if not copy:
            raise
        return Stack(data, copy=True, **options)


def _layer_on(stack: Stack, data: Any, options: dict[str, Any]) -> Stack:
    """A stack of `data`, which lies on the grid of `stack` unless it is an image with a geometry of its own."""
    if is_image(data):
        return Stack(data)
    name = "stream" if is_on_device(data) else "copy"
    reading: dict[str, Any] = {name: options[name]} if name in options else {}
    try:
        layer = _stack_of(data, axes=stack._axes, affine=stack.affine, **reading)
    except Unsupported:
        geometry = stack.geometry
        layer = _stack_of(data, axes=stack._axes, spacing_mm=geometry.spacing_mm, direction=geometry.direction,
                          slice_positions_mm=geometry.slice_positions_mm, **reading)
    if layer.shape[:3] != stack.shape[:3]:
        raise InvalidArgument(f"an array of shape {layer.shape} does not fit the scan's {stack.shape}; make a "
                              "lamina.Stack of it, with its own geometry")
    return layer


def view(stack: Stack | Channels | Any, *, labels: Stack | Segmentation | Any = None, fused: Stack | Any = None,
         port: int = 0, address: str = "127.0.0.1", backend: str = "auto", **options: Any) -> Viewer:
    """Starts a `Viewer`, and returns at once. It shows in the notebook's cell, or else in your browser if you have one.

    `stack` may also be whatever `Stack` takes, such as an array or a CUDA tensor, with that class's `options`. An array
    for `labels` or `fused` lies on the same grid. In IPython, such arrays are read again after each cell; to show a
    change sooner, call `viewer.mark_changed()`. Running a cell again closes the viewers that it showed before.

    `copy=True` copies only the arrays that Lamina cannot read in place, such as int64 labels. Those are not followed.
    """
    unknown = sorted(options.keys() - inspect.signature(Stack).parameters.keys())
    if unknown:
        raise TypeError(f"view() got an unexpected keyword argument {unknown[0]!r}")
    misplaced = sorted(options.keys() - {"copy", "stream"})
    if isinstance(stack, (Stack, Channels)) and misplaced:
        raise TypeError(f"view() takes {' and '.join(misplaced)} only with an array, as a stack has its own")
    given = [stack, labels, fused]
    main = stack if isinstance(stack, (Stack, Channels)) else _stack_of(stack, **options)
    grid = main[0].stack if isinstance(main, Channels) else main
    made: list[Any] = [main]
    made += [one if one is None or isinstance(one, (Stack, Segmentation)) else _layer_on(grid, one, options)
             for one in given[1:]]
    viewer = Viewer(main, labels=made[1], fused=made[2], port=port, address=address, backend=backend)
    viewer._follow([(one._handle, array) for one, array in zip(made, given) if one is not array])
    if is_in_notebook():
        viewer._show_in_new_cell()
    is_in_cell = viewer._proxy_entry is not None and viewer._proxy_entry.url is not None
    # Without a display, Python would start a text browser and wait for it.
    if not is_in_cell and any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        webbrowser.open(viewer.url)
    return viewer


@atexit.register
def _close_all() -> None:
    """Closes the viewers before Python frees the arrays that they may be reading."""
    for viewer in list(_open_viewers):
        viewer.close()
