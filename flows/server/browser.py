"""The service's release browser: where it listens, and how its process is started."""

import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from rlprep.flows.server.child import Child, child
from rlprep.flows.server.served import AUTH, listen_or_default, url_of
from rlprep.flows.terminal import say_warning
from rlprep.pipelines.errors import UsageError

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
    with listen_or_default(host, options.port, PORT, _REMEDY) as listener:
        if options.port is None and listener.getsockname()[1] != PORT:
            advice = "Set --browse-port, so that links from runs outlast a restart."
            say_warning(f"Port {PORT} is taken, so the release browser has another. {advice}")
        url = (options.url or url_of(listener)).rstrip("/")
        yield Browser(listener, url, {**env, AUTH: auth or ""})
