"""Starting, stopping and killing the service, with a password, on one Prefect folder."""

import os
import signal

import httpx

from tests.support.ports import closed_url
from tests.support.proxy import serve_proxy
from tests.support.service import (
    PATIENCE,
    assert_ended,
    eventually,
    process_table,
    serve_webhook,
    serving,
)
from tests.support.stores import GSM8K

PASSWORD = "hunter5"
NAME = f"{GSM8K}.sample"


def test_a_killed_service_leaves_nothing_running_and_the_next_keeps_its_history(
    tmp_path, minio, rlprep
):
    (recipes := tmp_path / "recipes").mkdir()
    for name in ("kept", "removed"):
        (recipes / f"{name}.yaml").write_text(f"dataset: {GSM8K}\nschedule: 0 3 29 2 *")
    terminal = {"PREFECT_HOME": str(tmp_path / "home")}
    with serve_proxy(minio.port) as proxy, closed_url() as nowhere:
        env = minio.env | {
            "AWS_ENDPOINT_URL": proxy.url,
            "PREFECT_SERVER_API_AUTH_STRING": f"admin:{PASSWORD}",
        }
        with serving(tmp_path, env) as service:
            flows = f"{service.api.url}/api/flows/filter"
            assert httpx.post(flows, timeout=PATIENCE).status_code == 401
            assert httpx.get(service.browse_url, timeout=PATIENCE).status_code == 401
            service.api.add_schedule("kept", "0 5 29 2 *")
            proxy.fail_next("hang", "hang")
            cut_short = service.api.start("form", dataset=GSM8K, sample=True, store=minio.bucket())
            eventually(proxy.hanging.is_set, lambda: service.output)
            # As after a power cut: a run that no process will ever end.
            form = f"/deployments/{service.api.deployments()['form']['id']}/create_flow_run"
            body = {"state": {"type": "PENDING"}, "parameters": {"dataset": GSM8K}}
            abandoned = service.api.call("POST", form, body)
            family = service.family()
            assert len(family) >= 5, "the supervisor, its three children and the run"
            assert PASSWORD not in f"{family} {service.output}"
            service.process.kill()
            eventually(lambda: not family.keys() & process_table().keys(), service.family)

        result = rlprep("build", GSM8K, "--sample", env=terminal)
        assert (result.code, "Running directly" in result.stderr) == (0, True)

        (recipes / "removed.yaml").unlink()
        with serving(tmp_path, env) as service:
            api = service.api
            assert api.deployments().keys() == {"form", "profile-form", "kept", "stores"}
            assert not any(each["paused"] for each in api.deployments().values())
            assert api.crons("kept") == {"0 3 29 2 *": "rlprep", "0 5 29 2 *": None}
            assert api.ended(cut_short)["state_type"] == "CANCELLED"
            assert api.ended(abandoned)["state_type"] == "CRASHED"

            # This needs the password, and the slot that the cancelled run held.
            dead_webhook = {"RLPREP_WEBHOOK": f"{nowhere}/{PASSWORD}"}
            result = rlprep(
                "build", GSM8K, "--name", NAME, "--from=gone", env=terminal | dead_webhook
            )
            run = api.runs(NAME)[-1]
            assert (result.code != 0, run["state_type"]) == (True, "FAILED")
            assert run["state"]["message"] in result.stderr
            assert "The webhook was not told" in api.logs(run)
            assert PASSWORD not in f"{result} {api.logs(run)}"

            # A run whose process is still loading dies of the runner's SIGTERM.
            api.start("form", dataset=GSM8K, sample=True)
            eventually(service.run_processes)
            family = service.family()
            service.process.send_signal(signal.SIGTERM)
            assert service.exit_status() == 0
            assert_ended(family)
            assert "Traceback" not in service.output
            assert "[Crashed]" not in service.output


def test_a_service_outlives_its_browser_but_not_its_server_and_says_so(tmp_path):
    with serve_webhook() as webhook, serving(tmp_path, {"RLPREP_WEBHOOK": webhook.url}) as service:
        httpx.get(service.browse_url, timeout=PATIENCE).raise_for_status()
        (browser,) = [pid for pid, line in service.family().items() if "browse.serving" in line]
        os.kill(browser, signal.SIGKILL)
        (post,) = eventually(lambda: webhook.posts)
        assert post["message"].startswith("The release browser ended with status -9.")
        assert "Schedules still fire" in service.output
        httpx.get(service.browse_url, timeout=PATIENCE).raise_for_status()

        family = service.family()
        (server,) = [pid for pid, line in family.items() if "--full" in line]
        os.kill(server, signal.SIGKILL)
        assert service.exit_status() == 1
        assert "The Prefect server ended" in service.output
        assert [post["event"] for post in webhook.posts] == ["crashed", "crashed"]
        assert_ended(family)
