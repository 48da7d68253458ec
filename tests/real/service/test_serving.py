"""What an operator sees of a running service: through its API, its output and Chromium."""

import asyncio
import json
import os
import re
import signal
import time
from pathlib import Path

import httpx
import pytest
from selenium.webdriver.common.by import By
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from rlprep.flows.locks import limit_name
from rlprep.schemas.recipe import BuildOptions
from tests.support.chat_server import varied
from tests.support.object_stores import SECRET
from tests.support.proxy import serve_proxy
from tests.support.service import PATIENCE, WEBHOOK_SECRET, eventually
from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

HOSTILE = "``` <img src=/pwned onerror=document.title='pwned'> ![a](/pwned) [b](/pwned) **c** |"
TEST_ROWS = gsm8k_rows(2, start=1000)


@pytest.fixture(scope="module")
def api(site):
    return site.service.api


@pytest.fixture(scope="module")
def published(site, api):
    """A run from the form, with a hostile row among the rejected."""
    train = [*gsm8k_rows(8), gsm8k_row(HOSTILE, 1), gsm8k_row(HOSTILE, 1)]
    copy = gsm8k_repo(site.folder / "hostile", train=train, test=TEST_ROWS)
    return api.ended(api.start("form", dataset=GSM8K, from_=str(copy), name="acme/hostile"))


@pytest.fixture(scope="module")
def failed(site, api):
    copy = gsm8k_repo(
        site.folder / "invalid", train=[gsm8k_row(HOSTILE, ""), *gsm8k_rows(1)], test=TEST_ROWS
    )
    return api.ended(api.start("form", dataset=GSM8K, from_=str(copy), name="acme/invalid"))


def slot(api, name):
    return api.call("GET", f"/v2/concurrency_limits/{limit_name(name)}")


def test_broken_recipes_are_reported_and_the_others_are_served(site, api):
    deployments = api.deployments()
    faults = {
        "bad-yaml": "is not valid YAML",
        "bad-cron": "'nightly' is no cron line",
        "bad-zone": "is no time zone",
        "bad-dataset": "Did you mean openai/gsm8k?",
    }
    for name, fault in faults.items():
        assert fault in site.service.output
        assert fault in deployments[name]["description"]
        assert deployments[name]["schedules"] == []
    told = {post["name"] for post in site.webhook.posts if post["event"] == "broken"}
    assert told >= {f"{name}.yaml" for name in faults}
    schedule = deployments["rare"]["schedules"][0]["schedule"]
    assert (schedule["cron"], schedule["timezone"]) == ("0 3 29 2 *", "Asia/Tokyo")


def test_a_schedule_fires_then_is_unchanged_then_picks_up_an_edit(site, api, cli, use):
    use(site.env)
    gsm8k_repo(site.hub.root / GSM8K, train=gsm8k_rows(6), test=TEST_ROWS)
    recipe = site.folder / "recipes" / "often.yaml"
    recipe.write_text(f"dataset: {GSM8K}\nschedule: '* * * * * */5'")

    def ended(state, count):
        runs = [run for run in api.runs(GSM8K) if run["state_name"] == state]
        return len(runs) >= count and runs

    try:
        eventually(lambda: ended("Unchanged", 1), lambda: site.service.output)
        (first,) = eventually(lambda: ended("Published", 1))
        assert first["auto_scheduled"]
        before = cli("show", GSM8K, "--json").json
        assert before["version"] in first["state"]["message"]
        run = {"id": first["id"], "name": GSM8K, "deployment": "often"}
        assert before["made_by"]["flow_run"] == before["promoted_by"]["flow_run"] == run
        assert len([file for file in site.hub.downloads if file.endswith(".parquet")]) == 2

        edited = gsm8k_repo(site.folder / "edited", train=gsm8k_rows(9))
        shard = "main/train-00000-of-00001.parquet"
        (edited / shard).replace(site.hub.root / GSM8K / shard)
        second = eventually(lambda: ended("Published", 2), lambda: site.service.output)[1]
        after = cli("show", GSM8K, "--json").json
        assert after["version"] in second["state"]["message"]
        assert [each["splits"]["train"]["published"] for each in (before, after)] == [6, 9]

        deployment = api.deployments()["often"]
        api.add_schedule("often", "0 5 29 2 *")
        recipe.write_text("dataset: [")
        eventually(lambda: "broken" in api.deployments()["often"]["tags"])
        assert api.crons("often") == {"0 5 29 2 *": None}
    finally:
        recipe.unlink()
    eventually(lambda: "often" not in api.deployments())
    due = {
        "deployment_id": {"any_": [deployment["id"]]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
    }
    assert api.find("flow_runs", flow_runs=due) == []
    assert first["id"] in [run["id"] for run in api.runs(GSM8K)]


def test_a_run_shows_its_counts_examples_and_verl_arguments(api, published):
    assert (published["name"], published["state_name"]) == ("acme/hostile", "Published")
    assert "Finished in state Completed()" not in api.logs(published)
    artifacts = api.artifacts(published)
    assert "11 of 12 rows" in artifacts["acme-hostile-release"]["description"]
    assert artifacts["acme-hostile-counts"]["description"] == "Rejected: 1 duplicate."
    train = json.loads(artifacts["acme-hostile-counts"]["data"])[0]
    assert train == {"split": "train", "read": 10, "published": 9, "duplicate": 1}
    assert HOSTILE in artifacts["acme-hostile-rejected"]["data"]
    assert 'data.train_files=["s3://' in artifacts["acme-hostile-verl-args"]["data"]


def test_a_build_in_another_terminal_shows_up_and_says_it_was_not_promoted(
    site, api, published, rlprep
):
    copy = gsm8k_repo(site.folder / "shrunk", train=gsm8k_rows(2), test=TEST_ROWS)
    result = rlprep("build", GSM8K, "--from", copy, "--name=acme/hostile", "--json", env=site.env)
    assert (result.json["status"], result.json["promoted"]) == ("published", False)
    assert api.url in result.stderr
    run = api.runs("acme/hostile")[-1]
    assert (run["state_type"], run["state_name"]) == ("COMPLETED", "Not promoted")
    assert "under half" in run["state"]["message"]
    assert "not promoted" in api.artifacts(run)["acme-hostile-release"]["description"]
    link = api.artifacts(run)["acme-hostile-report"]["data"]
    assert (site.service.browse_url in link, result.json["version"] in link) == (True, True)


def test_a_failure_says_why_and_reaches_the_webhook_whose_url_stays_secret(site, api, failed):
    message = failed["state"]["message"]
    assert failed["state_type"] == "FAILED"
    assert message.startswith("Nothing was published")
    assert "raise `max_invalid`" in message
    assert "--max-invalid" not in api.logs(failed)
    assert "Error" not in message
    assert HOSTILE[:60] in message
    (post,) = eventually(lambda: site.webhook.about(failed))
    assert (post["event"], post["name"], post["message"]) == ("failed", "acme/invalid", message)
    kinds = ("flow_runs", "deployments", "logs", "artifacts")
    records = f"{[api.find(kind) for kind in kinds]} {site.service.output} {site.service.family()}"
    assert [secret for secret in (WEBHOOK_SECRET, SECRET) if secret in records] == []


def test_a_run_that_is_cancelled_after_its_end_keeps_its_ending(site, api, published, failed):
    site.service.wait_until_idle()
    for run in (published, failed):
        api.cancel(run)
    for run in (published, failed):
        state = api.ended(run)["state"]
        assert (state["name"], state["message"]) == (run["state_name"], run["state"]["message"])


def test_runs_of_one_name_queue_and_a_killed_one_notifies_and_frees_its_slot(
    site, api, minio, rlprep
):
    name = "acme/queued"
    api.call("POST", "/v2/concurrency_limits/", {"name": limit_name(name), "limit": 1})
    wanted = {"names": [limit_name(name)], "slots": 1}
    other_machine = api.call("POST", "/v2/concurrency_limits/increment-with-lease", wanted)
    with serve_proxy(minio.port) as proxy:
        proxy.fail_next("hang", "hang")
        env = site.env | {"AWS_ENDPOINT_URL": proxy.url}
        holder = rlprep.start("build", GSM8K, "--sample", "--name", name, env=env)
        (first,) = eventually(lambda: api.runs(name))
        eventually(lambda: "Waiting for the concurrency limit" in api.logs(first))
        assert proxy.requests == []

        site.service.wait_until_idle()
        doomed = api.start("form", dataset=GSM8K, sample=True, name=name)
        eventually(lambda: "Waiting for another run" in api.logs(doomed))
        (pid,) = site.service.run_processes()
        os.kill(pid, signal.SIGKILL)
        assert api.ended(doomed)["state_type"] == "CRASHED"
        (post,) = eventually(lambda: site.webhook.about(doomed))
        assert (post["event"], post["name"]) == ("crashed", name)

        lease = {"lease_id": other_machine["lease_id"]}
        api.call("POST", "/v2/concurrency_limits/decrement-with-lease", lease)
        eventually(proxy.hanging.is_set)
        holder.kill()
    assert slot(api, name)["active_slots"] == 1
    assert rlprep("build", GSM8K, "--sample", "--name", name, env=site.env).code == 0
    assert "Waiting for the concurrency limit" not in api.logs(api.runs(name)[-1])
    assert slot(api, name)["active_slots"] == 0


def test_upkeep_clears_old_leftovers_and_reports_a_damaged_release(site, api, cli, store):
    built = cli("build", GSM8K, "--sample", "--json")
    assert built.code == 0, built.stderr
    shard = Path(built.json["train_files"][0])
    shard.write_bytes(shard.read_bytes()[::-1])
    old, young = (shard.with_name(f"train-0000{n}-{'0' * 16}.parquet") for n in (7, 8))
    old.touch()
    young.touch()
    os.utime(old, (0, 0))
    assert api.deployments()["stores"]["parameters"] == {"stores": [site.store]}

    run = api.ended(api.start("stores", stores=[str(store), site.store]))
    assert (old.exists(), young.exists()) == (False, True)
    assert (run["state_type"], shard.name in run["state"]["message"]) == ("FAILED", True)
    assert api.artifacts(run)["upkeep"]["description"] == "1 of 2 stores are in order."


def test_a_profile_is_cancelled_then_fails_then_resumes_and_its_key_stays_secret(
    site, api, published
):
    model, output = site.model, site.folder / "rollouts"
    fields = {"release": "acme/hostile", "endpoint": model.endpoint, "model": "m", "samples": 2}
    fields |= {"output": str(output), "concurrency": 1}

    def scored():
        lines = "".join(file.read_text() for file in output.glob("*.jsonl")).splitlines()
        return len(lines)

    for secret in {"api_key": "hunter5"}, {"endpoint": f"{model.endpoint}?key=hunter5"}:
        with pytest.raises(httpx.HTTPStatusError):
            api.start("profile-form", **fields | secret)

    model.answer = lambda body: varied(body) if len(model.requests) <= 3 else asyncio.Event().wait()
    run = api.start("profile-form", **fields)
    eventually(lambda: scored() == 6 and len(model.requests) == 4, lambda: site.service.output)
    api.call("POST", f"/flow_runs/{run['id']}/set_state", {"state": {"type": "CANCELLING"}})
    assert api.ended(run)["state_type"] == "CANCELLED"

    model.answer = lambda body: (401, "hunter5 has expired")
    run = api.ended(api.start("profile-form", **fields))
    assert (run["state_type"], "answered 401" in run["state"]["message"]) == ("FAILED", True)
    assert api.artifacts(run)["profile-summary"]["description"].startswith("Incomplete: 6 resp")

    model.answer, model.requests = varied, []
    run = api.ended(api.start("profile-form", **fields))
    assert (run["name"], run["state_name"]) == ("profile acme/hostile", "Profiled")
    assert (scored(), len(model.requests), model.keys) == (18, 6, {"Bearer hunter5"})
    artifacts = api.artifacts(run)
    assert artifacts["profile-progress"]["data"] == 100
    assert artifacts["profile-summary"]["description"].startswith("18 responses to 9 rows")
    records = [api.find(kind) for kind in ("flow_runs", "deployments", "logs", "artifacts")]
    assert "hunter5" not in f"{records} {site.service.output}"


def test_other_web_pages_are_refused(site, api):
    for foreign in {"origin": "https://pages.example"}, {"host": "pages.example"}:
        assert (
            httpx.get(site.service.browse_url, headers=foreign, timeout=PATIENCE).status_code == 403
        )

    def status(**headers):
        flows = f"{api.url}/api/flows/filter"
        return httpx.post(flows, headers=headers, timeout=PATIENCE).status_code

    assert status(origin=api.url) == 200
    assert status(origin="https://pages.example") == status(host="pages.example") == 403
    events = f"{api.url.replace('http', 'ws')}/api/events/out"
    with pytest.raises(InvalidStatus):
        connect(events, origin="https://pages.example", open_timeout=PATIENCE).close()


def test_a_second_service_on_one_prefect_folder_names_the_first(site, api, rlprep):
    result = rlprep("serve", "--port=0", env=site.env)
    assert (result.code, f"running already on {api.url}" in result.stderr) == (1, True)


def assert_inert(browser, api):
    assert browser.find_elements(By.CSS_SELECTOR, "[src*=pwned], [href*=pwned]") == []
    assert browser.title != "pwned"
    asked = [url for url in browser.requests() if url.startswith(("http", "ws"))]
    assert [url for url in asked if "pwned" in url or not url.startswith(api.url)] == []


def test_the_ui_shows_a_run_with_its_stages_and_artifacts(api, published, browser):
    page = f"{api.url}/v2/runs/flow-run/{published['id']}"
    browser.get(f"{page}?tab=TaskRuns")
    for text in ("acme/hostile", "Published", "resolve", "scan 1", "select", "commit"):
        browser.wait_for_text(text)
    browser.get(f"{page}?tab=Artifacts")
    for text in ("11 of 12 rows", "Rejected: 1 duplicate.", "acme-hostile-verl-args"):
        browser.wait_for_text(text)


def test_a_runs_page_links_to_its_release_in_the_browser(site, api, published, browser):
    browser.get(f"{api.url}/v2/runs/flow-run/{published['id']}?tab=Artifacts")
    browser.wait_for_text("acme-hostile-report")
    browser.get(browser.link(By.XPATH, "//a[contains(., 'acme-hostile-report')]"))
    browser.wait_for_text(site.service.browse_url)
    link = browser.link(By.PARTIAL_LINK_TEXT, site.service.browse_url)
    assert link in api.logs(published)
    assert httpx.get(link, timeout=PATIENCE).status_code == 200
    browser.get(link)
    browser.wait_for_text("acme/hostile")
    browser.wait_for_text(re.findall(r"@(\w+)", published["state"]["message"])[0])


def test_the_ui_keeps_a_rejected_row_as_text(api, published, browser):
    artifact = api.artifacts(published)["acme-hostile-rejected"]
    browser.get(f"{api.url}/v2/artifacts/artifact/{artifact['id']}")
    browser.wait_for_text(HOSTILE)
    assert_inert(browser, api)


def test_the_ui_says_why_a_run_failed_and_keeps_its_row_as_text(api, failed, browser):
    for tab in ("Details", "Logs"):
        browser.get(f"{api.url}/v2/runs/flow-run/{failed['id']}?tab={tab}")
        browser.wait_for_text("Nothing was published")
        browser.wait_for_text(HOSTILE[:60])
        assert_inert(browser, api)


def test_the_ui_has_a_form_that_describes_every_option_and_starts_a_run(api, browser):
    browser.get(f"{api.url}/v2/deployments/deployment/{api.deployments()['form']['id']}/run")
    browser.wait_for_text(BuildOptions.model_fields["max_invalid"].description)
    for name in BuildOptions.model_fields:
        browser.wait_for_text(name.strip("_"))
    field = "//*[starts-with(text(), 'A built-in source')]/following::textarea"
    browser.type(By.XPATH, field, "recipes/rare.yaml")
    field = "//*[starts-with(text(), 'Replace the instruction')]/following::textarea"
    browser.type(By.XPATH, field, '""')
    browser.click(By.CSS_SELECTOR, "[aria-label='Select promote']")
    browser.click(By.XPATH, "//*[@role='option'][contains(., 'false')]")
    form = {"deployment_id": {"any_": [api.deployments()["form"]["id"]]}}
    before = len(api.find("flow_runs", flow_runs=form))

    def is_submitted():
        """On a busy machine, the UI may drop a click that closely follows an edit."""
        time.sleep(3)
        if len(api.find("flow_runs", flow_runs=form)) > before:
            return True
        browser.execute_script("document.querySelector('button[type=submit]:enabled')?.click()")
        return False

    eventually(is_submitted, lambda: browser.text)
    run, *_ = eventually(lambda: api.runs("openai/aqua_rat.sample"))
    sent = {key: value for key, value in run["parameters"].items() if value not in (None, [], {})}
    assert sent == {"dataset": "recipes/rare.yaml", "instruction": '""', "promote": False}
    assert api.ended(run)["state_name"] == "Published"
