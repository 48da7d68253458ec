"""The compose file as `docker-compose config` reads it, and its services run from the image."""

import json
import os
import re
import signal
import subprocess
import tarfile
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.support.compose import SECRETS, Stack, compose_config
from tests.support.containers import container_engine
from tests.support.parts import CHECKOUT, SCRIPTS, tool
from tests.support.ports import LOOPBACK
from tests.support.service import PATIENCE, Api, Service

DOCKERFILE = (CHECKOUT / "docker" / "Dockerfile").read_text()
USER = 10001
SCORE = """
import rlprep_verl
print(rlprep_verl.compute_score("x", r"\\boxed{x+x}", "2x", {"scorer": "math"})["score"])
"""


@pytest.fixture(scope="module")
def services():
    result = compose_config(SECRETS)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(name):
    result = compose_config({key: value for key, value in SECRETS.items() if key != name})
    assert (result.returncode != 0, name in result.stderr) == (True, True)


def test_only_the_ui_the_browser_and_s3_are_published_and_only_on_loopback(services):
    published = {
        (name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())
    }
    assert published == {("prefect", LOOPBACK), ("runner", LOOPBACK), ("seaweedfs", LOOPBACK)}


def test_every_lasting_service_has_a_health_check(services):
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["bucket"]


def test_the_images_are_the_versions_that_run_here(services):
    pins = (CHECKOUT / "requirements" / "services.txt").read_text().split()
    for service, package in ("postgres", "postgresql"), ("seaweedfs", "seaweedfs"):
        assert f"{package}={services[service]['image'].partition(':')[2]}" in pins


def test_the_image_drops_root_and_its_context_holds_just_what_it_copies():
    assert re.findall(r"(?m)^USER (\d+)", DOCKERFILE) == ["10001"]
    lines = re.findall(r"(?m)^COPY (?!--from)(.*) \S+$", DOCKERFILE)
    copied = {path for line in lines for path in line.split()}
    assert copied == set(re.findall(r"(?m)^!(.*)", (CHECKOUT / ".dockerignore").read_text()))
    assert all((CHECKOUT / path).exists() for path in copied)


def test_compose_passes_the_extras_to_each_build_and_has_none_by_default(services):
    asked = json.loads(compose_config(SECRETS | {"EXTRAS": "ray"}).stdout)["services"]
    for name in ("bucket", "prefect", "runner"):
        assert asked[name]["build"]["args"] == {"EXTRAS": "ray"}
        assert services[name]["build"]["args"] == {"EXTRAS": ""}


def test_the_dockerfiles_install_takes_every_extra_at_its_locked_version():
    """As a dry run on .venv, which has the extras, because a second image would take minutes."""
    (install,) = re.findall(r"(?ms)^ARG EXTRAS=$.*?&& (uv pip install .*?[^\\])$", DOCKERFILE)
    command = f"{install.replace('/opt/rlprep', str(SCRIPTS.parent))} --check --offline --no-index"

    def check(extras):
        env = {"EXTRAS": extras, "PATH": str(SCRIPTS)}
        return subprocess.run(command, shell=True, cwd=CHECKOUT, env=env, capture_output=True)

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    result = check(",".join(project["optional-dependencies"]))
    assert result.returncode == 0, result.stderr
    result = check("rey")
    assert (result.returncode != 0, b"rey" in result.stderr) == (True, True)
    lock = (CHECKOUT / re.findall(r"--constraints (\S+)", install)[0]).read_text()
    for extra in project["optional-dependencies"].values():
        assert all(f"\n{re.split('[<>=]', each)[0]}==" in lock for each in extra)


@pytest.fixture(scope="module")
def engine(services):
    with container_engine() as engine:
        engine.build(**services["runner"]["build"])
        yield engine


def test_in_the_image_are_all_the_packages_files_and_no_tools_or_extras(engine):
    inside = engine.container({})
    find = "cd /opt/rlprep/lib/*/site-packages; find rlprep -type f"
    found = engine.output([*inside, "sh", "-c", find])
    places = {name: f"rlprep/{name}" for name in ("flows", "pipelines", "schemas")}
    places |= {"src/rlprep/api": "rlprep/api", "trainer/rlprep_verl": "rlprep/_bundled/rlprep_verl"}
    needed = {
        f"{place}/{file.relative_to(CHECKOUT / folder)}"
        for folder, place in places.items()
        for file in (CHECKOUT / folder).rglob("*.*")
        if "__pycache__" not in file.parts
    }
    assert {".css", ".html", ".js", ".jsonl", ".yaml"} < {Path(file).suffix for file in needed}
    held = {file for file in found.splitlines() if file.startswith(tuple(places.values()))}
    assert {file for file in held if "__pycache__" not in file} == needed
    assert engine.output([*inside, "python", "-c", SCORE]) == "1.0\n"
    programs = set(engine.output([*inside, "ls", "/opt/rlprep/bin"]).split())
    assert programs & {"hatchling", "pytest", "ray", "rlprep", "uv"} == {"rlprep"}


def test_in_the_image_nothing_else_is_added_to_the_base_and_the_user_is_not_root(engine):
    listing = engine.output([*engine.container({}, "--user=0"), "find", "/", "-xdev", "-type", "f"])
    with tarfile.open(tool("base") / "root.tar") as base:
        added = set(listing.splitlines()) - {name.removeprefix(".") for name in base.getnames()}
    ours = {file for file in added if file.startswith("/opt/rlprep/")}
    # The files of `useradd`, and those that the engine puts into every container.
    expected = r"/data/\.(bash\w+|profile)|/etc/(\w+-|hosts)|/run/\.containerenv"
    assert [file for file in added - ours if not re.fullmatch(expected, file)] == []
    unwanted = r"/site-packages/(tests|benchmarks|recipes)/|/rlprep/.*/rlprep/(.*/)?(\.|tests/)"
    assert [file for file in ours if re.search(unwanted, file)] == []

    inside = engine.container({})
    assert engine.output([*inside, "id"]).startswith(f"uid={USER}(rlprep) gid={USER}(rlprep)")
    assert engine.output([*inside, "find", "/opt/rlprep", "-type", "d", "-writable"]) == ""
    assert not re.search(
        r"(?i)(auth|key|password|secret|token)\w*=", engine.output([*inside, "env"])
    )


def listeners(user):
    """The address and port of each socket that this user listens on, in the kernel's spelling."""
    tables = (table.read_text() for table in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    return {tuple(row[1].split(":")) for row in rows if row[3] == "0A" and row[7] == str(user)}


def test_in_the_image_the_service_publishes_a_release_that_the_browser_shows(
    engine, services, minio
):
    stack = Stack(engine, services, "service", s3_port=minio.port)
    (stack.recipes / "demo.yaml").write_text("dataset: openai/gsm8k\nsample: true")
    stack.start_postgres()
    stack.wait_until_healthy("postgres")
    stack.start("prefect")
    stack.output("bucket")
    stack.wait_until_healthy("prefect")
    runner = stack.start("runner")
    stack.wait_until_healthy("runner")

    ui = stack.url(4200)
    api = Api(ui, tuple(SECRETS["PREFECT_AUTH"].split(":")))
    run = api.ended(api.start("demo"))
    assert run["state_name"] == "Published", stack.log("runner")
    assert "gsm8k.sample" in stack.output("runner", "rlprep", "verify")
    assert stack.output("prefect", "find", "/data", "-name", "*.db") == ""

    sockets = listeners(USER)
    assert {address for address, _ in sockets} == {"0100007F"}
    assert {int(port, 16) for _, port in sockets} >= {stack.ports[p] for p in (4200, 4280, 8080)}

    link = api.artifacts(run)["openai-gsm8k-sample-report"]["data"]
    (page,) = re.findall(rf"\(({stack.url(4280)}/.*)\)", link)
    assert httpx.get(page, timeout=PATIENCE).status_code == 401
    with httpx.Client(base_url=stack.url(4280), auth=api.auth, timeout=PATIENCE) as client:
        release = client.get(page).raise_for_status().text
        assert "gsm8k.sample" in release
        assert "gsm8k.sample" in client.get("/").raise_for_status().text
        assert "A ferry carries" in client.get(f"{page}/rows").raise_for_status().text
        files = re.findall(r'(?:href|src)="(/~/[^"]+)"', release)
        assert {client.get(file).status_code for file in files} == {200}
        assert "<script" in client.get(f"{ui}/v2/").raise_for_status().text

    assert httpx.post(f"{ui}/api/flows/filter", timeout=PATIENCE).status_code == 401
    origin = {"origin": "https://pages.example"}
    foreign = httpx.get(f"{ui}/api/health", headers=origin, timeout=PATIENCE)
    assert "access-control-allow-origin" not in foreign.headers

    # Docker stops a container with this signal to its command.
    family = Service(runner, stack.folder / "runner.log", api).family()
    command = next(pid for pid, words in family.items() if words.startswith("/opt/rlprep/"))
    os.kill(command, signal.SIGTERM)
    assert runner.wait(PATIENCE) == 0, stack.log("runner")
    assert all(each["paused"] for each in api.deployments().values())


def test_in_the_image_a_build_reaches_composes_own_store_which_asks_for_keys(engine, services):
    stack = Stack(engine, services, "store")
    stack.start_seaweedfs()
    stack.wait_until_healthy("seaweedfs")
    for _ in ("the first start", "a later one"):
        stack.output("bucket")
    build = ("rlprep", "build", "openai/gsm8k", "--sample", "--direct", "--json")
    assert json.loads(stack.output("runner", *build))["status"] == "published"
    assert "gsm8k.sample" in stack.output("runner", "rlprep", "verify")
    assert httpx.get(f"{stack.url(8333)}/rlprep", timeout=PATIENCE).status_code == 403
