"""The service's deployments on the server: the forms, each recipe, and upkeep."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from rlprep.flows import webhook
from rlprep.flows.markdown import block, span
from rlprep.flows.service import endings, form, profiles
from rlprep.flows.service.builds import from_form, from_recipe
from rlprep.flows.service.folder import BrokenRecipe, Entry, ValidRecipe
from rlprep.flows.service.own_schedule import SLUG, VERSION, oldest_without_slug, own_schedule
from rlprep.flows.service.settings import Settings
from rlprep.flows.service.upkeep import upkeep
from rlprep.flows.terminal import say, say_warnings

TAG = "rlprep"
# Releases before the `rlprep` package wrote these entrypoints without the prefix `rlprep.`.
_ENTRYPOINTS = (
    "flows.service.builds.from_form",
    "flows.service.builds.from_recipe",
    "flows.service.profiles.from_form",
    "flows.service.upkeep.upkeep",
)
_INTERRUPTED = "`rlprep serve` ended without stopping this run."


class Deployments:
    def __init__(
        self, client: PrefectClient, runner: Runner, settings: Settings, upkeep: CronSchedule | None
    ) -> None:
        self._client, self._runner, self._settings, self._upkeep = client, runner, settings, upkeep
        self._applied: dict[str, Entry] = {}
        self._stores: list[str] = []
        self._ids: set[UUID] = set()
        self._last_start: datetime | None = None

    async def take_over(self) -> None:
        """Mark an earlier service's unfinished runs as crashed, and register the forms."""
        earlier = await self._ours()
        for deployment in earlier:
            # This drops the runs that fell due meanwhile, which would all build the same release.
            await self._client.pause_deployment(deployment.id)
        with suppress(ObjectNotFound):  # An older service scheduled upkeep last, as it started.
            stores = await self._client.read_deployment_by_name("upkeep/stores")
            schedule = oldest_without_slug(stores)
            self._last_start = schedule.created if schedule else None
        ids = [deployment.id for deployment in earlier]
        await endings.settle_cancelling(self._client, ids)
        for run in await endings.runs_in_state(self._client, ids, "PENDING", "RUNNING"):
            await self._client.set_flow_run_state(run.id, Crashed(message=_INTERRUPTED), force=True)
            await _notify(webhook.Notice("crashed", run.name, _INTERRUPTED))

        await self._add_form(from_form, "form", form.BUILD.schema())
        await self._add_form(profiles.from_form, "profile-form", profiles.schema())

    async def apply(self, entries: Mapping[str, Entry]) -> None:
        """Only what changed is touched, so that a deployment paused in the UI stays paused."""
        for deployment in await self._ours():
            if "path" in deployment.parameters and deployment.name not in entries:
                await self._client.delete_deployment(deployment.id)  # Its past runs stay.
                self._applied.pop(deployment.name, None)
                say(f"  {deployment.name}: removed", stderr=True)
        for name, entry in entries.items():
            if self._applied.get(name) != entry:
                if isinstance(entry, BrokenRecipe):
                    await self._add_broken(name, entry)
                else:
                    await self._add_recipe(name, entry)
                self._applied[name] = entry

        named = {entry.store for entry in entries.values() if isinstance(entry, ValidRecipe)}
        if (stores := sorted({self._settings.store, *named})) != self._stores:
            await self._add(upkeep, "stores", self._upkeep, parameters={"stores": stores})
            self._stores = stores

    async def pause(self) -> None:
        """Pause the schedules, so that no runs pile up while the service is down."""
        for deployment_id in self._ids:
            with suppress(ObjectNotFound):
                await self._client.pause_deployment(deployment_id)

    async def settle_runs(self) -> None:
        await endings.settle_cancelling(self._client, self._ids, endings.STOP_TIME)

    async def settle_stopped_runs(self) -> None:
        await endings.settle_cancelling(self._client, [each.id for each in await self._ours()])

    async def _add_form(self, flow: Flow[..., Any], name: str, schema: dict[str, Any]) -> None:
        update = DeploymentUpdate(parameter_openapi_schema=schema)
        await self._client.update_deployment(await self._add(flow, name), update)

    async def _add_recipe(self, name: str, entry: ValidRecipe) -> None:
        await self._add(
            from_recipe,
            name,
            entry.schedule,
            parameters={"path": str(entry.path)},
            description=(
                f"Builds {span(entry.release_name)} from {span(str(entry.path))}. A schedule "
                f"called `{SLUG}` is the recipe's, so change it there. Any that you add are kept."
            ),
        )
        cron = entry.schedule
        when = f"at {cron.cron} ({cron.timezone})" if cron else "on request"
        say(f"  {name}: builds {entry.release_name} {when}", stderr=True)

    async def _add_broken(self, name: str, entry: BrokenRecipe) -> None:
        """A broken recipe stays in the UI, with its error and without its own schedule."""
        await self._add(
            from_recipe,
            name,
            tags=("broken",),
            parameters={"path": str(entry.path)},
            description=f"Broken, and so not scheduled.\n\n{block(entry.error)}",
        )
        say_warnings([f"{name} is not scheduled. {entry.error}"])
        await _notify(webhook.Notice("broken", entry.path.name, entry.error))

    async def _add(
        self,
        flow: Flow[..., Any],
        name: str,
        schedule: CronSchedule | None = None,
        tags: tuple[str, ...] = (),
        **details: Any,
    ) -> UUID:
        schedules = [DeploymentScheduleCreate(schedule=schedule, slug=SLUG)] if schedule else []
        with suppress(ObjectNotFound):
            present = await self._client.read_deployment_by_name(f"{flow.name}/{name}")
            ours = own_schedule(present, schedule, self._last_start)
            # An update replaces all schedules, unless each has a slug: then it removes none.
            schedules += [
                DeploymentScheduleCreate(
                    **each.model_dump(include={"active", "parameters", "slug"}),
                    schedule=each.schedule,
                )
                for each in present.schedules
                if each is not ours and each.slug != SLUG
            ]
            if ours and not (schedule and ours.slug):
                await self._client.delete_deployment_schedule(present.id, ours.id)
        # Given only an entrypoint, Prefect would look for it in the working directory first.
        deployment_id = await self._runner.aadd_flow(
            flow,
            name,
            schedules=schedules,
            version=VERSION,
            paused=False,
            tags=[TAG, *tags],
            entrypoint_type=EntrypointType.MODULE_PATH,  # A wheel has no file under the cwd.
            **details,
        )
        self._ids.add(deployment_id)
        return deployment_id

    async def _ours(self) -> list[DeploymentResponse]:
        """The deployments that rlprep made. On a shared server, only this folder's count."""
        tagged = DeploymentFilter.model_validate({"tags": {"all_": [TAG]}})
        found: list[DeploymentResponse] = []
        while page := await self._client.read_deployments(
            deployment_filter=tagged, offset=len(found)
        ):
            found += page
        return [
            deployment
            for deployment in found
            if (deployment.entrypoint or "").removeprefix("rlprep.") in _ENTRYPOINTS
            if self._settings.owns_server
            or Path(deployment.parameters.get("path", "")).parent == self._settings.recipes
        ]


async def _notify(notice: webhook.Notice) -> None:
    if failure := await asyncio.to_thread(webhook.send, notice):
        say_warnings([failure])
