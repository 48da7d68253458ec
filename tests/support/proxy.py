"""A loopback proxy that spoils chosen requests on their way to one of the tests' own servers."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

from tests.support.ports import LOOPBACK

Fault = (
    int
    | tuple[int, str, str]
    | Literal["lose the response", "hang", "stall", "cut", "cut with no length", "crawl"]
    | None
)
"""A status to answer with, alone or with S3's code and words; to pass the request on and hang up;
never to read its body; to send half of the answer's body and then wait or hang up; to move both
bodies at about 2 MB a second; or, with None, to let one request through."""

_BLOCK_BYTES = 1 << 16


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream_port: int) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        # A large buffer would take a whole upload at once, however slowly it is read.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2 * _BLOCK_BYTES)
        self.upstream_port = upstream_port
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.requests: list[str] = []
        """Each as `METHOD /path?query`."""
        self.waiting: list[tuple[Fault, str, str]] = []
        """The faults that no request has met yet."""
        self.hanging, self.closing = threading.Event(), threading.Event()
        self._lock = threading.Lock()

    def fail_next(self, *faults: Fault, method: str = "", path: str = "") -> None:
        """Spoil, in turn, the next requests with this method whose path contains `path`."""
        self.waiting += [(fault, method, path) for fault in faults]

    def fault_for(self, method: str, path: str) -> Fault:
        with self._lock:
            self.requests.append(f"{method} {path}")
            for place, (_, its_method, its_path) in enumerate(self.waiting):
                if its_method in ("", method) and its_path in path:
                    return self.waiting.pop(place)[0]
        return None


@contextmanager
def serve_proxy(upstream_port: int) -> Iterator[Proxy]:
    with Proxy(upstream_port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.closing.set()
            proxy.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def do_GET(self) -> None:
        fault = self.server.fault_for(self.command, self.path)
        if fault == "hang":
            self.server.hanging.set()
            self.server.closing.wait()
            self.close_connection = True
            return
        self.pause = 0.03 if fault == "crawl" else 0
        body, size = bytearray(), int(self.headers.get("Content-Length", 0))
        while block := self.rfile.read(min(size - len(body), _BLOCK_BYTES)):
            body += block
            time.sleep(self.pause)
        if isinstance(fault, int):
            self.answer(fault, {"Content-Length": "0"}, b"")
        elif isinstance(fault, tuple):
            words = f"<Error><Code>{fault[1]}</Code><Message>{fault[2]}</Message></Error>".encode()
            words = b"" if self.command == "HEAD" else words
            self.answer(fault[0], {"Content-Length": str(len(words))}, words)
        elif fault in (None, "crawl"):
            self.answer(*self.forward(body))
        else:
            self.close_connection = True
            status, headers, content = self.forward(body)
            if fault == "cut with no length":
                del headers["Content-Length"]
            if fault != "lose the response":
                self.answer(status, headers, content[: len(content) // 2])
            if fault == "stall":
                self.server.closing.wait()

    do_DELETE = do_HEAD = do_POST = do_PUT = do_GET  # noqa: N815

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client hung up
            super().handle()

    def forward(self, body: bytearray) -> tuple[int, dict[str, str], bytes]:
        # `Host` goes on unchanged, because an S3 signature covers it.
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        with closing(HTTPConnection(LOOPBACK, self.server.upstream_port)) as upstream:
            upstream.request(self.command, self.path, body, headers)
            response = upstream.getresponse()
            content = response.read()
        del response.headers["Transfer-Encoding"]
        length = {"Content-Length": str(len(content))}
        return response.status, length | dict(response.headers), content

    def answer(self, status: int, headers: dict[str, str], content: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for start in range(0, len(content), _BLOCK_BYTES):
            self.wfile.write(content[start : start + _BLOCK_BYTES])
            time.sleep(self.pause)
