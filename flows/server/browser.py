"""The service's release browser: where it listens, and how its process is started."""

import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from rlprep.flows.server.child import Child, child
from rlprep.flows.server.served import AUTH, listen, url_of
from rlprep.flows.terminal import say_warnings
from rlprep.pipelines.errors import ServiceError, UsageError

PORT = 4280
_REMEDY = "Choose another --browse-port or --browse-host."


@dataclass(frozen=True)
class BrowseOptions:
    host: str | None
    port: int | None
    url: str | None
    """Where people reach the browser, if that is not where it listens."""

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?/?", self.url):
            raise UsageError(
                "--browse-url must have the form https://HOST[:PORT], with no password and no path."
            )


@dataclass(frozen=True)
class Browser:
    """Its socket outlives each process, so requests wait in the queue while one starts."""

    listener: socket.socket
    url: str
    env: Mapping[str, str] = field(repr=False)

    def start(self) -> AbstractContextManager[Child]:
        command = ["rlprep.flows.browse.serving", str(self.listener.fileno())]
        return child("The release browser", command, self.env, [self.listener])


@contextmanager
def reserve_browser(
    host: str, options: BrowseOptions, auth: str | None, env: Mapping[str, str]
) -> Iterator[Browser]:
    """Take the browser's port. If the default one is taken, any free one will do."""
    try:
        listener = listen(host, PORT if options.port is None else options.port, _REMEDY)
    except ServiceError:
        if options.port is not None:
            raise
        listener = listen(host, 0, _REMEDY)
        advice = "Set --browse-port, so that links from runs outlast a restart."
        say_warnings([f"Port {PORT} is taken, so the release browser has another. {advice}"])
    with listener:
        url = (options.url or url_of(listener)).rstrip("/")
        yield Browser(listener, url, {**env, AUTH: auth or ""})
