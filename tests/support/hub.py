"""A loopback stand-in for the read-only dataset and model routes of the Hugging Face Hub.

Each folder `<root>/<owner>/<name>/` is a repository; `hub_repository` describes its content.
"""

import json
import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.hub_repository import Blob, Commit, find_commit, is_gated
from tests.support.ports import LOOPBACK

_REPO = r"(?P<repo>\w[\w.-]*/\w[\w.-]*)"
_REVISION = r"(?P<revision>[^/]+)"
INFO = re.compile(rf"/api/(?:datasets|models)/{_REPO}(?:/revision/{_REVISION})?")
TREE = re.compile(rf"/api/(?:datasets|models)/{_REPO}/tree/{_REVISION}(?:/(?P<path>.*))?")
PATHS_INFO = re.compile(rf"/api/datasets/{_REPO}/paths-info/{_REVISION}")
RESOLVE = re.compile(rf"(?:/datasets)?/{_REPO}/resolve/{_REVISION}/(?P<path>.+)")
XET_TOKEN = re.compile(r"/api/xet-read-token/\w+")
XET_FILE = re.compile(r"/xet/v\d/reconstructions/(?P<hash>\w+)")
XET_CHUNKS = re.compile(r"/xet/chunks/(?P<hash>\w+)")
RANGE = re.compile(r"bytes=(\d+)-(\d*)")

HANG_UP, CUT_OFF = 0, 1

Headers = dict[str, str]


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    status: int
    token: str | None


class HubError(Exception):
    """An error answer. The clients choose their exception class from `code`."""

    def __init__(self, status: int, code: str, headers: Headers | None = None) -> None:
        super().__init__(code)
        self.status, self.code, self.headers = status, code, headers or {}


class Hub(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, root: Path) -> None:
        super().__init__((LOOPBACK, 0), Handler)
        self.root = root
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.env = {"HF_ENDPOINT": self.url}
        self.requests: list[Request] = []
        self.page_size = 1000
        """The most entries on a page of a listing, and the most files that `siblings` names."""
        self.page_seconds = 0.0
        self.uses_xet = False
        """Whether LFS files are offered through Xet, whose routes start with `/xet/`."""
        self.xet_files: dict[str, Blob] = {}
        self.script: deque[tuple[int, str, str, Headers]] = deque()
        """The answers that no request has met yet."""
        self._lock = threading.Lock()

    @property
    def downloads(self) -> list[str]:
        """The files whose content was sent, by their path in the repository."""
        return [
            unquote(match["path"])
            for request in self.requests
            if request.method == "GET" and request.status in (200, 206)
            if (match := RESOLVE.fullmatch(request.path))
        ]

    def sha(self, repo: str, revision: str = "main") -> str:
        commit = find_commit(self.root / repo, revision)
        assert commit, f"{repo} has no revision {revision}"
        return commit.sha

    def fail_next(
        self,
        *statuses: int,
        path: str = "/datasets/",
        method: str = "",
        headers: Headers | None = None,
    ) -> None:
        """Give these answers, in turn, to the next requests whose path contains `path`.

        The default leaves out the client's requests for other things, which it never retries.
        The status `HANG_UP` closes the connection without an answer, and `CUT_OFF` does so after
        half of a file.
        """
        self.script.extend((status, path, method, headers or {}) for status in statuses)

    def limit_next(self, *seconds: int, path: str = "/datasets/", method: str = "") -> None:
        """Answer 429 as the Hub does, with these times until its window ends."""
        for each in seconds:
            headers = {"RateLimit": f'"api";r=0;t={each}'}
            self.fail_next(429, path=path, method=method, headers=headers)

    def follow_script(self, method: str, path: str) -> bool:
        """Raise the next scripted error, or say whether the answer is to be cut off."""
        with self._lock:
            if self.script and self.script[0][1] in path and self.script[0][2] in ("", method):
                status, _, _, headers = self.script.popleft()
                if status == HANG_UP:
                    raise ConnectionAbortedError
                if status == CUT_OFF:
                    return True
                headers = headers or ({"Retry-After": "0"} if status == 429 else {})
                raise HubError(status, HTTPStatus(status).phrase.replace(" ", ""), headers)
        return False


@contextmanager
def serve_hub(root: Path) -> Iterator[Hub]:
    """Serve from a thread, so that a test can script the answers and read the requests."""
    with Hub(root) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Hub

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.is_cut_off = self.server.follow_script(self.command, self.path)
            self.route(body)
        except HubError as error:
            headers = {"X-Error-Code": error.code, **error.headers}
            self.send_json({"error": error.code}, error.status, headers)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client hung up
            super().handle()

    @property
    def token(self) -> str | None:
        return self.headers.get("Authorization", "").removeprefix("Bearer ") or None

    def route(self, body: bytes) -> None:
        url = urlsplit(self.path)
        if match := INFO.fullmatch(url.path):
            self.send_info(match["repo"], self.commit(match, public=True))
        elif match := TREE.fullmatch(url.path):
            recursive = parse_qs(url.query).get("recursive", [""])[0].lower() in ("true", "1")
            folder = unquote(match["path"] or "").strip("/")
            self.send_tree(self.commit(match, public=True), folder, recursive)
        elif match := PATHS_INFO.fullmatch(url.path):
            entries = self.commit(match, public=True).entries()
            is_json = "json" in self.headers.get("Content-Type", "")
            form = json.loads(body) if is_json else parse_qs(body.decode())
            self.send_json([entries[path] for path in form.get("paths", []) if path in entries])
        elif match := RESOLVE.fullmatch(url.path):
            self.send_file(self.commit(match, public=False), unquote(match["path"]))
        elif XET_TOKEN.fullmatch(url.path):
            access = {"X-Xet-Access-Token": "xet", "X-Xet-Token-Expiration": str(2**32)}
            self.send_json({}, headers={"X-Xet-Cas-Url": f"{self.server.url}/xet", **access})
        elif match := XET_FILE.fullmatch(url.path):
            self.send_reconstruction(match["hash"])
        elif match := XET_CHUNKS.fullmatch(url.path):
            chunk = self.server.xet_files[match["hash"]].xet_chunk()
            self.send_head(206, {}, len(chunk))
            self.wfile.write(chunk)
        else:
            raise HubError(404, "NoSuchRoute")

    def commit(self, match: re.Match[str], *, public: bool) -> Commit:
        """The commit that a URL names. A gated repository shows only `public` routes."""
        repo = self.server.root / match["repo"]
        if not repo.is_dir():
            raise HubError(404 if self.token else 401, "RepoNotFound")
        if is_gated(repo) and not (public or self.token):
            raise HubError(401, "GatedRepo")
        commit = find_commit(repo, unquote(match["revision"] or "main"))
        if commit is None:
            raise HubError(404, "RevisionNotFound")
        return commit

    def send_info(self, repo: str, commit: Commit) -> None:
        gated = "auto" if is_gated(self.server.root / repo) else False
        siblings = commit.siblings()[: self.server.page_size]
        self.send_json({"id": repo, "sha": commit.sha, "gated": gated, "siblings": siblings})

    def send_tree(self, commit: Commit, folder: str, recursive: bool) -> None:
        prefix = f"{folder}/" if folder else ""
        found = [
            entry
            for path, entry in commit.entries().items()
            if path.startswith(prefix) and (recursive or "/" not in path[len(prefix) :])
        ]
        if folder and not found:
            raise HubError(404, "EntryNotFound")
        route, _, cursor = self.path.partition("&cursor=")
        start = int(cursor or 0)
        end = start + self.server.page_size
        link = f'<{self.server.url}{route}&cursor={end}>; rel="next"'
        time.sleep(self.server.page_seconds)
        self.send_json(found[start:end], headers={"Link": link} if end < len(found) else {})

    def send_reconstruction(self, name: str) -> None:
        """Tell Xet's client that the file is one chunk, and where that is."""
        blob, chunks = self.server.xet_files[name], {"start": 0, "end": 1}
        ranges = [{"chunks": chunks, "bytes": {"start": 0, "end": len(blob.xet_chunk()) - 1}}]
        url = f"{self.server.url}/xet/chunks/{name}?signature=hunter7"
        self.send_json(
            {
                "offset_into_first_range": 0,
                "terms": [{"hash": name, "unpacked_length": blob.size, "range": chunks}],
                "xorbs": {name: [{"url": url, "ranges": ranges}]},
            }
        )

    def send_file(self, commit: Commit, path: str) -> None:
        headers = {"X-Repo-Commit": commit.sha}
        blob = commit.files.get(path)  # a lookup, so a URL never names a disk path
        if blob is None:
            raise HubError(404, "EntryNotFound", headers)
        if self.server.uses_xet and blob.is_lfs:
            self.server.xet_files[blob.sha256] = blob
            route = f"{self.server.url}/api/xet-read-token/{commit.sha}"
            headers |= {"X-Xet-Hash": blob.sha256, "X-Xet-Refresh-Route": route}
        status, span = 200, range(blob.size)
        if wanted := RANGE.fullmatch(self.headers.get("Range", "")):
            status, span = 206, span[int(wanted[1]) : int(wanted[2] or blob.size) + 1]
            headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{blob.size}"
        self.send_head(status, headers | {"ETag": blob.etag}, len(span))
        if self.is_cut_off:
            span, self.close_connection = span[: len(span) // 2], True
        if self.command != "HEAD" and span:
            with blob.location.open("rb") as file:
                self.connection.sendfile(file, span.start, len(span))

    def send_json(self, value: object, status: int = 200, headers: Headers | None = None) -> None:
        body = json.dumps(value).encode()
        self.send_head(status, {"Content-Type": "application/json", **(headers or {})}, len(body))
        if self.command != "HEAD":
            self.wfile.write(body)

    def send_head(self, status: int, headers: Headers, length: int) -> None:
        path = urlsplit(self.path).path
        self.server.requests.append(Request(self.command, path, status, self.token))
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": str(length)}.items():
            self.send_header(name, value)
        self.end_headers()
