"""Starts the server, the runner and the browser, says where they are, and stops them in order."""

import os
import select
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from rlprep.flows import webhook
from rlprep.flows.quiet import QUIET
from rlprep.flows.ray.address import VARIABLE as RAY_VARIABLE
from rlprep.flows.server.browser import BrowseOptions, Browser, reserve_browser
from rlprep.flows.server.child import READY, Child, child
from rlprep.flows.server.configured import configured_api_url, configured_password
from rlprep.flows.server.embedded_environment import LOOPBACK, client_environment
from rlprep.flows.server.links import store_identity
from rlprep.flows.server.marker import Address, claim
from rlprep.flows.server.served import own_server, password_for
from rlprep.flows.service.settings import Settings
from rlprep.flows.terminal import say, say_warnings
from rlprep.pipelines.errors import ServiceError, UsageError, redacted

_DEFAULTS = QUIET | {"PREFECT_RUNNER_POLL_FREQUENCY": "2", "PYTHONUNBUFFERED": "1"}
_BROWSER_STARTS = 5


def supervise(
    settings: Settings,
    host: str | None,
    port: int | None,
    hook_url: str | None,
    browse: BrowseOptions,
) -> None:
    """Serve until SIGINT, SIGTERM or SIGHUP. Raises if the server or the runner ends first."""
    if hook_url:
        os.environ[webhook.VARIABLE] = hook_url
    with client_environment(), _stopped_by_signals(), claim() as publish, ExitStack() as stack:
        # PYTHONSAFEPATH keeps the working directory off the import path of each run's process.
        env = {**_DEFAULTS, **os.environ, "RLPREP_STORE": settings.store, "PYTHONSAFEPATH": "1"}
        env[RAY_VARIABLE] = settings.ray or ""
        children: list[Child] = []
        if api_url := configured_api_url():
            if host is not None or port is not None:
                raise UsageError(
                    f"--host and --port are for a server of our own, but {api_url} is configured. "
                    "Leave them out to join it, or set PREFECT_API_URL to nothing."
                )
            address = Address(api_url, configured_password())
            settings = settings.model_copy(update={"owns_server": False})
        else:
            say(("Starting a Prefect server", "dim"), stderr=True)
            server, address = stack.enter_context(own_server(host, port, env))
            children.append(server)
            env = {"PREFECT_UI_URL": address.ui_url, **env, "PREFECT_API_URL": address.api_url}
            env |= {"PREFECT_API_AUTH_STRING": address.auth} if address.auth else {}

        browse_host = browse.host or (LOOPBACK if host is None else host)
        auth = address.auth or password_for(browse_host, "--browse-host", "read the store")
        browser = stack.enter_context(reserve_browser(browse_host, browse, auth, env))

        # The runner inherits the server's control socket. So if this process is killed, the server
        # stays for as long as the runner needs to record the end of its runs.
        command = ["rlprep.flows.service.runner_main", settings.model_dump_json()]
        inherited = [each.control for each in children]
        runner = stack.enter_context(child("The runner", command, env, inherited))
        for server in children:
            server.wait_until_ready()
        with suppress(OSError):  # If the runner has failed already, its answer says why.
            runner.control.sendall(b"\n")
        runner.wait_until_ready()

        publish(replace(address, browse_url=browser.url, store=store_identity(settings.store)))
        stack.callback(publish, None)
        stack.callback(say, ("Stopping", "dim"), stderr=True)
        say(f"Recipes: {settings.recipes}\nStore:   {settings.store}", stderr=True)
        say("Browse releases on ", (browser.url, "bold"), stderr=True)
        ui_url = redacted(address.ui_url.removesuffix("/v2"))
        say("Serving on ", (ui_url, "bold"), " until Ctrl-C", stderr=True)
        # The browser starts last, so that its imports take no time from the others' start.
        _keep_browser(browser, [*children, runner])
        browser.listener.close()  # An open socket would make connections hang.
        publish(address)
        _watch([*children, runner])


def _keep_browser(browser: Browser, others: list[Child]) -> None:
    """Run the browser until another child ends, or until it has itself ended too often."""
    for starts_left in reversed(range(_BROWSER_STARTS)):
        said = b""
        with browser.start() as started:
            while (speaker := _next_to_speak([*others, started])) is started:
                if not (part := started.control.recv(4096)):
                    break
                said += part
            if speaker is not started:
                return
        cause = said.decode(errors="replace").removeprefix(READY).strip().rstrip(".")
        remedy = "It is being restarted" if starts_left else "Restart `rlprep serve` to get it back"
        message = (
            f"{started.label} ended with status {started.process.wait()}{cause and f': {cause}'}. "
            f"Schedules still fire. {remedy}."
        )
        say_warnings([message])
        _post_crash(message)


def _watch(children: list[Child]) -> None:
    ended = _next_to_speak(children)
    message = f"{ended.label} ended with status {ended.process.wait()}, so no schedule fires."
    _post_crash(message)
    raise ServiceError(f"{message} Start `rlprep serve` again.")


def _next_to_speak(children: list[Child]) -> Child:
    """Wait for a child to answer or to end."""
    readable, _, _ = select.select([each.control for each in children], [], [])
    return next(each for each in children if each.control in readable)


def _post_crash(message: str) -> None:
    if failure := webhook.send(webhook.Notice("crashed", "rlprep serve", message)):
        say_warnings([failure])


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """The first signal ends the block in order. Ctrl-C then cuts short the wait for a child."""

    def stop(*_: object) -> None:
        # These often come twice: to the whole process group, and again from make or the shell.
        for number in numbers[1:]:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
