"""Runs the deployments, and keeps them in step with the folder of recipes."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from prefect import get_client
from prefect.runner import Runner
from prefect.settings import get_current_settings

from rlprep.flows.server.reachable import what_to_check, why_unusable
from rlprep.flows.service.deployments import Deployments
from rlprep.flows.service.endings import cancel_unfinished
from rlprep.flows.service.folder import read_folder, snapshot
from rlprep.flows.service.schedule import cron_schedule
from rlprep.flows.service.settings import Settings
from rlprep.flows.terminal import say_warnings
from rlprep.pipelines.errors import ServiceError, first_line, redacted

_WATCH_SECONDS = 1


async def run(settings: Settings, announce: Callable[[], None], stop: threading.Event) -> None:
    upkeep = cron_schedule(settings.upkeep, "UTC", "--upkeep") if settings.upkeep else None
    if not settings.owns_server and (cause := why_unusable()):
        url = get_current_settings().api.url or ""
        raise ServiceError(
            f"the Prefect server at {url} can't be used: {cause}. {what_to_check(url)}, "
            "or set PREFECT_API_URL to nothing for one of ours."
        )
    runner = Runner(name="rlprep", prefetch_seconds=0, pause_on_shutdown=False)
    async with get_client() as client:
        deployments = Deployments(client, runner, settings, upkeep)
        await deployments.take_over()
        seen = snapshot(settings.recipes)
        await deployments.apply(read_folder(settings.recipes))
        polling = asyncio.create_task(runner.start())
        while not (runner.started or polling.done()):
            await asyncio.sleep(0.01)
        announce()

        previous = seen
        while not (stop.is_set() or polling.done()):
            await asyncio.wait([polling], timeout=_WATCH_SECONDS)
            with suppress(Exception):  # The next round tries again.
                await deployments.settle_runs()
            present = snapshot(settings.recipes)
            # Wait until the folder stops changing, so that no file is read while it is being saved.
            if present == previous != seen:
                try:
                    await deployments.apply(read_folder(settings.recipes))
                    seen = present
                except Exception as error:
                    warning = redacted(f"The recipes are not applied yet: {first_line(error)}.")
                    say_warnings([warning])
            previous = present

        if not polling.done():
            if cause := await asyncio.to_thread(why_unusable):
                raise ServiceError(f"it can't record that it stops: {cause}.")
            await deployments.pause()
            await cancel_unfinished(client, runner)
            await runner.astop()
            await cancel_unfinished(client, runner)  # It may have taken up another meanwhile.
            await polling
            await deployments.settle_stopped_runs()
        await polling
