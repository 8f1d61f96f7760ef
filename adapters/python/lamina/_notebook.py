"""Shows a viewer in a notebook's cell, through the proxy that lamina_jupyter.py adds to Jupyter's server."""

from __future__ import annotations

import hashlib
import html
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

_HEIGHT_PX = 680
_NO_PROXY = ("To see it in this cell, or from another machine, install Lamina where Jupyter's server runs too, and "
             "restart that server. It must be Jupyter Server 2 or later, as in JupyterLab 4 and Notebook 7.")


def ipython_shell() -> Any:
    """IPython's shell, or `None`. A program that has not imported IPython is not run by it."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def is_in_notebook() -> bool:
    return hasattr(ipython_shell(), "kernel")


def current_cell() -> str | None:
    """The ID of the running cell, which stays the same when it is edited. Not every front end sends one."""
    cell: str | None = ipython_shell().kernel.get_parent().get("metadata", {}).get("cellId")
    return cell


def display(markup: str | None, text: str) -> None:
    formats = {"text/plain": text} if markup is None else {"text/plain": text, "text/html": markup}
    importlib.import_module("IPython.display").display(formats, raw=True)


class ProxyEntry:
    """Registers a viewer with the proxy until `remove()`. `url` is `None` if this kernel's server has no proxy."""

    def __init__(self, viewer_url: str) -> None:
        self.url: str | None = None
        self._file: Path | None = None
        self._pid = os.getpid()
        base, folder = os.environ.get("LAMINA_JUPYTER_URL"), os.environ.get("LAMINA_JUPYTER_FOLDER")
        if not base or not folder or not os.access(folder, os.W_OK):
            return
        parts = urlsplit(viewer_url)
        self._file = Path(folder, hashlib.sha256(parse_qs(parts.query)["token"][0].encode()).hexdigest())
        self._file.write_text(json.dumps({"host": parts.hostname, "port": parts.port, "pid": self._pid}))
        self.url = f"{base}?{parts.query}"

    def remove(self) -> None:
        # A forked child leaves its parent's viewer alone.
        if self._file is not None and os.getpid() == self._pid:
            self._file.unlink(missing_ok=True)


def cell_html(viewer_url: str, proxy_url: str | None) -> str:
    if proxy_url is None:
        link = f'<a href="{html.escape(viewer_url)}" target="_blank">Open the viewer</a>'
        return f"{link} on the machine that runs this kernel. {_NO_PROXY}"
    url = html.escape(proxy_url)
    return (f'<iframe title="Lamina" src="{url}" allow="fullscreen; clipboard-write" '
            f'style="display: block; width: 100%; height: {_HEIGHT_PX}px; border: 0"></iframe>'
            f'<a href="{url}" target="_blank">Open in a new tab</a>')
