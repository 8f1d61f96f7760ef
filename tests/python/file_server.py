"""An HTTP server on loopback that serves a folder, records its requests, and can be made to fail."""

import collections
import http.server
import re
import threading
from urllib.parse import unquote, urlsplit


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def send(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server, name = self.server, unquote(urlsplit(self.path).path).lstrip("/")
        server.requests.append((self.path, dict(self.headers)))
        server.counts[name] += 1
        if server.interfere(self, name):
            return
        if not (server.folder / name).is_file():
            return self.send(404, b"not found")
        body = (server.folder / name).read_bytes()
        wanted = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers.get("Range", "")) if server.sends_ranges else None
        if wanted is None:
            server.sent[name] += len(body)
            return self.send(200, body)
        first, end = (int(wanted[1]), int(wanted[2]) + 1) if wanted[1] else (len(body) - int(wanted[2]), len(body))
        server.sent[name] += end - first
        self.send(206, body[first:end], Content_Range=f"bytes {first}-{end - 1}/{len(body)}")


class Server(http.server.ThreadingHTTPServer):
    """Serves a folder. `interfere(handler, name)` returns true if it has answered instead."""

    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url, self.sends_ranges = folder, f"http://127.0.0.1:{self.server_port}", True
        self.requests, self.counts, self.sent = [], collections.Counter(), collections.Counter()
        self.interfere = lambda handler, name: False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, address):
        """A client may hang up."""

    def chunks(self):
        return {name for name in self.counts if "/c/" in name}
