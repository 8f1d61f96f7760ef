"""A Jupyter Server extension: a reverse proxy from BASE_URL/lamina/ to the viewers of this server's kernels.

A request needs Jupyter's login, the viewer's token, and Jupyter's own origin. It reaches only a port that a kernel has
registered, as lamina/_notebook.py does. This module is outside the package, so that Jupyter loads no Lamina library.
"""

from __future__ import annotations

import asyncio
import atexit
import hashlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from jupyter_server import version_info
from jupyter_server.auth import authorized
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import httputil, web
from tornado.iostream import IOStream, StreamClosedError
from tornado.tcpclient import TCPClient

_ENDED = "This viewer has ended, or its token is missing. Run the cell again."
# Jupyter's cookies and tokens are not among them.
_FORWARDED_HEADERS = ("Content-Length", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version")
_RETURNED_HEADERS = ("Content-Type", "Content-Security-Policy", "Referrer-Policy")
_CHUNK_BYTES = 1 << 20


def _registered_address(folder: Path, token: str) -> tuple[str, int] | None:
    try:
        entry = json.loads((folder / hashlib.sha256(token.encode()).hexdigest()).read_bytes())
        # A kernel that crashed has left its entry, and anyone may now listen on its port.
        os.kill(entry["pid"], 0)
    except (OSError, ValueError):
        return None
    return entry["host"], entry["port"]


def _is_same_origin(request: httputil.HTTPServerRequest) -> bool:
    """Ignores Jupyter's `allow_origin`, which is often "*"."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        return False
    if "Origin" not in request.headers:
        return True
    scheme, _, host = request.headers["Origin"].partition("://")
    # A proxy in front may end TLS and replace Host. Another site's page can set neither of these headers.
    own_hosts = request.host, request.headers.get("X-Forwarded-Host", request.host)
    return scheme in ("https", request.protocol) and host in own_hosts


async def _copy_stream(source: IOStream, target: IOStream) -> None:
    try:
        while True:
            await target.write(await source.read_bytes(_CHUNK_BYTES, partial=True))
    except StreamClosedError:
        source.close()
        target.close()


@web.stream_request_body
class ViewerProxy(JupyterHandler):
    """Passes on one request. A dropped file is streamed, and a WebSocket is tunnelled as bytes."""

    _viewer: IOStream | None = None

    def initialize(self, folder: Path) -> None:
        self._folder = folder

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Content-Security-Policy", "default-src 'none'; frame-ancestors 'self'")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")

    def _refuse(self, status: int, reason: str) -> NoReturn:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        raise web.Finish(f"{reason}\n")

    async def prepare(self) -> None:
        request = self.request
        token = self.get_query_argument("token", "")
        # Jupyter would try it as its own token, and log it with some errors.
        request.arguments.pop("token", None)
        request.uri = request.path
        if not _is_same_origin(request):
            self._refuse(403, "The request comes from another site.")
        address = _registered_address(self._folder, token)
        if address is None:
            self._refuse(403, _ENDED)
        # The viewer's token has done the job of Jupyter's XSRF token, which the page does not know. JupyterHub asks for
        # that even to load a script.
        request.headers["X-XSRFToken"] = self.get_cookie("_xsrf", "")
        await super().prepare()
        if not self._finished:
            if not self.current_user:
                self.get_login_url()
            await self._send_header(*address)

    def get_login_url(self) -> NoReturn:
        """A redirection would pass the viewer's token on, and a login page cannot be shown in a frame."""
        self._refuse(403, "Log in to Jupyter, and then load this page again.")

    @authorized(action="execute", resource="kernels")
    async def _send_header(self, host: str, port: int) -> None:
        headers = self.request.headers
        target = f"/{self.path_args[0]}?{self.request.query}"
        lines = [f"{self.request.method} {target} HTTP/1.1", "Host: localhost",
                 f"Connection: {'Upgrade' if self._is_websocket else 'close'}",
                 *(f"{name}: {headers[name]}" for name in _FORWARDED_HEADERS if name in headers)]
        if self.request.method == "PUT":
            # The viewer has its own limit.
            self.request.connection.set_max_body_size(1 << 62)
        try:
            self._viewer = await TCPClient().connect(host, port)
            await self._viewer.write("\r\n".join([*lines, "", ""]).encode("latin-1"))
        except OSError:
            self._refuse(403, _ENDED)

    @property
    def _is_websocket(self) -> bool:
        return self.path_args[0] == "socket" and bool(self.request.headers.get("Upgrade", "").lower() == "websocket")

    async def data_received(self, chunk: bytes) -> None:
        if self._viewer is None:
            return
        try:
            await self._viewer.write(chunk)
        except StreamClosedError:
            # Reading the response then fails, and tells the page.
            pass

    async def _send_response(self) -> None:
        assert self._viewer is not None
        try:
            status_line, _, fields = (await self._viewer.read_until(b"\r\n\r\n")).decode("latin-1").partition("\r\n")
            headers = httputil.HTTPHeaders.parse(fields)
            body = await self._viewer.read_bytes(int(headers["Content-Length"]))
        except StreamClosedError:
            self._refuse(502, "The viewer closed the connection.")
        self.set_status(httputil.parse_response_start_line(status_line).code)
        for name in _RETURNED_HEADERS:
            self.set_header(name, headers[name].replace("frame-ancestors 'none'", "frame-ancestors 'self'"))
        self.write(body)

    @web.authenticated
    async def get(self, path: str) -> None:
        if not self._is_websocket:
            return await self._send_response()
        assert self._viewer is not None
        browser = self.detach()
        for stream in browser, self._viewer:
            stream.set_nodelay(True)
        await asyncio.gather(_copy_stream(browser, self._viewer), _copy_stream(self._viewer, browser))

    @web.authenticated
    async def put(self, path: str) -> None:
        await self._send_response()

    def on_finish(self) -> None:
        if self._viewer is not None:
            self._viewer.close()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self.on_finish()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    if version_info < (2,):
        raise RuntimeError("Lamina's viewer needs Jupyter Server 2 or later")
    Path(server.runtime_dir).mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="lamina-", dir=server.runtime_dir))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    url = url_path_join(server.base_url, "lamina/")
    server.web_app.add_handlers(".*$", [(re.escape(url) + r"([\w.]*)", ViewerProxy, {"folder": folder})])
    # The kernels inherit these.
    os.environ.update(LAMINA_JUPYTER_URL=url, LAMINA_JUPYTER_FOLDER=str(folder))
