"""A service that starts on the Prefect folder of a release whose package was named `flows`."""

import signal
from datetime import UTC, datetime, timedelta

from rlprep.flows.locks import limit_name
from tests.support.service import eventually, serving
from tests.support.stores import GSM8K

NAME = f"{GSM8K}.sample"
OLD_ENTRYPOINTS = {
    "form": "flows.service.builds.from_form",
    "kept": "flows.service.builds.from_recipe",
    "removed": "flows.service.builds.from_recipe",
    "stores": "flows.service.upkeep.upkeep",
}
USERS_CRON = "0 5 29 2 *"
USERS_ENTRYPOINTS = {"etl": "flows.etl.nightly", "lookalike": "flows.service.builds.nightly"}


def add_run(api, deployment, state):
    return api.call("POST", f"/deployments/{deployment['id']}/create_flow_run", {"state": state})


def scheduled_in(wait):
    due = datetime.now(UTC) + wait
    return {"type": "SCHEDULED", "state_details": {"scheduled_time": due.isoformat()}}


def take_slugs_off(api, name):
    """Make the deployment's schedules anew, as a service did that gave them no slug."""
    deployment = api.deployments()[name]
    path = f"/deployments/{deployment['id']}"
    api.call("PATCH", path, {"version": "0123abcd"})
    for each in deployment["schedules"]:
        api.call("DELETE", f"{path}/schedules/{each['id']}")
        api.add_schedule(name, each["schedule"]["cron"])


def add_users_deployments(api, recipes):
    """They have our tag and our parameter, so only their entrypoints tell them from ours."""
    flow = api.call("POST", "/flows/", {"name": "nightly"})
    for name, entrypoint in USERS_ENTRYPOINTS.items():
        body = {"name": name, "flow_id": flow["id"], "entrypoint": entrypoint, "tags": ["rlprep"]}
        api.call("POST", "/deployments/", body | {"parameters": {"path": str(recipes / "x.yaml")}})


def test_an_upgraded_service_adopts_its_old_deployments_and_no_others(tmp_path, rlprep):
    (recipes := tmp_path / "recipes").mkdir()
    hour = (datetime.now(UTC).hour + 12) % 24  # Runs are scheduled, and none falls due.
    for name in ("kept", "removed"):
        text = f"dataset: {GSM8K}\nsample: true\nschedule: 0 {hour} * * *"
        (recipes / f"{name}.yaml").write_text(text)
    (recipes / "unscheduled.yaml").write_text(f"dataset: {GSM8K}")
    flags = [f"--store={tmp_path / 'store'}"]

    with serving(tmp_path, {}, *flags) as service:
        api = service.api
        past = api.ended(api.start("kept"))
        assert past["state_name"] == "Published", service.output
        artifacts = api.artifacts(past)
        limit = api.call("GET", f"/v2/concurrency_limits/{limit_name(NAME)}")
        add_users_deployments(api, recipes)
        for name, entrypoint in OLD_ENTRYPOINTS.items():
            path = f"/deployments/{api.deployments()[name]['id']}"
            api.call("PATCH", path, {"entrypoint": entrypoint})
        api.call("POST", f"/deployments/{api.deployments()['lookalike']['id']}/pause_deployment")
        for name in ("kept", "unscheduled", "stores"):
            take_slugs_off(api, name)
        api.add_schedule("kept", USERS_CRON, active=False)
        api.add_schedule("unscheduled", USERS_CRON)
        api.add_schedule("form", USERS_CRON, slug="mine", parameters={"dataset": GSM8K})
        before = api.deployments()
        late = add_run(api, before["kept"], {"type": "COMPLETED", "name": "Unchanged"})
        abandoned = add_run(api, before["kept"], {"type": "PENDING"})
        users_run = add_run(api, before["etl"], {"type": "PENDING"})
        scheduled = add_run(api, before["kept"], scheduled_in(timedelta(hours=1)))
        api.cancel(late)
        service.process.send_signal(signal.SIGTERM)
        assert service.exit_status() == 0

    (recipes / "removed.yaml").unlink()
    text = f"dataset: {GSM8K}\nsample: true\nschedule: 1 {hour} * * *"
    (recipes / "kept.yaml").write_text(text)
    with serving(tmp_path, {}, *flags) as service:
        api = service.api
        path = f"/flow_runs/{scheduled['id']}"
        assert api.call("GET", path)["state"]["id"] == scheduled["state"]["id"]
        api.call("POST", f"{path}/set_state", {"state": scheduled_in(timedelta()), "force": True})
        after = api.deployments()
        assert len(api.find("deployments")) == len(after)
        assert after.keys() == before.keys() - {"removed"}
        for name in OLD_ENTRYPOINTS.keys() - {"removed"}:
            assert after[name]["id"] == before[name]["id"]
            assert after[name]["entrypoint"] == f"rlprep.{OLD_ENTRYPOINTS[name]}"
            assert not after[name]["paused"]
        assert all(after[name] == before[name] for name in USERS_ENTRYPOINTS)
        assert api.call("GET", f"/flow_runs/{users_run['id']}")["state_type"] == "PENDING"

        assert api.crons("kept") == {f"1 {hour} * * *": "rlprep", USERS_CRON: None}
        assert [each["active"] for each in after["kept"]["schedules"] if not each["slug"]] == [
            False
        ]
        assert api.crons("unscheduled") == {USERS_CRON: None}
        assert api.crons("stores") == {"30 4 * * 0": "rlprep"}
        assert [each["parameters"] for each in after["form"]["schedules"]] == [{"dataset": GSM8K}]

        assert api.ended(late)["state_name"] == "Unchanged"
        assert api.ended(abandoned)["state_type"] == "CRASHED"
        assert api.ended(scheduled)["state_type"] == "COMPLETED"
        eventually(lambda: NAME in service.output.partition("Serving on")[2])  # It ran here.
        kept = {"deployment_id": {"any_": [after["kept"]["id"]]}}
        eventually(lambda: any(r["auto_scheduled"] for r in api.find("flow_runs", flow_runs=kept)))

        assert api.ended(past)["deployment_id"] == after["kept"]["id"]
        assert api.artifacts(past) == artifacts
        assert api.artifacts(scheduled).keys() & artifacts.keys()
        (same,) = api.call("POST", "/v2/concurrency_limits/filter", {})
        assert (same["id"], same["active_slots"]) == (limit["id"], 0)
        terminal = {"PREFECT_HOME": str(tmp_path / "home")}
        assert api.url in rlprep("build", GSM8K, "--sample", *flags, env=terminal).stderr
