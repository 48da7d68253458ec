"""A loopback stand-in for Prefect Cloud: a workspace's path and a key, before a test's server."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.ports import LOOPBACK

KEY = "pnu_hunter8"
WORKSPACE = "/accounts/a1/workspaces/w1"


@contextmanager
def serve_cloud(upstream_port: int) -> Iterator[dict[str, str]]:
    """Yields the settings of a user who has logged in."""

    class Handler(BaseHTTPRequestHandler):
        rbufsize = 0  # The body stays in the socket, to be relayed.

        def do_GET(self) -> None:
            if self.headers.get("Authorization", "").lower() != f"bearer {KEY}":
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.send_response_only(401)
                self.end_headers()
                return
            if "Upgrade" not in self.headers:
                del self.headers["Connection"]
                self.headers["Connection"] = "close"
            lines = [self.requestline.replace(WORKSPACE, "")]
            lines += [f"{name}: {value}" for name, value in self.headers.items()]
            with suppress(OSError), socket.create_connection((LOOPBACK, upstream_port)) as upstream:
                upstream.sendall("\r\n".join([*lines, "", ""]).encode())
                other = {upstream: self.connection, self.connection: upstream}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

        do_POST = do_PATCH = do_PUT = do_DELETE = do_GET  # noqa: N815

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as cloud:
        threading.Thread(target=cloud.serve_forever, args=(0.01,), daemon=True).start()
        api = f"http://{LOOPBACK}:{cloud.server_port}/api"
        try:
            yield {
                "PREFECT_CLOUD_API_URL": api,
                "PREFECT_API_URL": api + WORKSPACE,
                "PREFECT_API_KEY": KEY,
            }
        finally:
            cloud.shutdown()
