"""The compose file: what `docker-compose config` makes of it, and its commands run as processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.parts import CHECKOUT, SCRIPTS, tool
from tests.support.ports import LOOPBACK, free_port
from tests.support.processes import child
from tests.support.service import PATIENCE, Api, eventually

SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/word#1",
    "PREFECT_AUTH": "admin:hunter6",
    "S3_ACCESS_KEY": "compose-key",
    "S3_SECRET_KEY": "compose-secret",
}
DOCKERFILE = (CHECKOUT / "docker" / "Dockerfile").read_text()
# PostgreSQL refuses to run as root.
UNPRIVILEGED = {"user": "nobody"} if os.geteuid() == 0 else {}


def compose_config(secrets):
    program = tool("services") / "bin" / "docker-compose"
    file = ("--file", CHECKOUT / "docker" / "compose.yaml", "--env-file", os.devnull)
    return subprocess.run(
        [program, *file, "config", "--format=json"], env=secrets, capture_output=True, text=True
    )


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


class Stack(ExitStack):
    """The services with their hosts on loopback, their ports free ones, and folders for volumes."""

    def __init__(self, services, folder):
        super().__init__()
        self.services, self.folder = services, folder
        self.ports = {port: str(free_port()) for port in ("4200", "4280", "5432", "8080", "8333")}
        self.path = os.pathsep.join(map(str, (SCRIPTS, tool("services") / "bin", os.defpath)))

    def local(self, name, text):
        text = re.sub(r"0\.0\.0\.0|(?<=//)(prefect|seaweedfs)(?=:)", LOOPBACK, text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
        return re.sub(r"(?<![^=])/(data|recipes)\b", rf"{self.folder}/{name}/\1", text)

    def options(self, name):
        given = self.services[name]["environment"]
        env = {
            key: LOOPBACK if v == "postgres" else self.local(name, v) for key, v in given.items()
        }
        (self.folder / name / "data").mkdir(parents=True, exist_ok=True)
        return {"cwd": self.folder / name, "env": {**os.environ, **env, "PATH": self.path}}

    def run(self, name, words):
        command = [self.local(name, word) for word in words]
        return subprocess.run(command, capture_output=True, text=True, **self.options(name))

    def start(self, name, entrypoint=(), flags=(), **options):
        words = [
            *entrypoint,
            *(self.local(name, w) for w in self.services[name]["command"]),
            *flags,
        ]
        output = self.enter_context((self.folder / f"{name}.log").open("w"))
        return self.enter_context(
            child(words, stdout=output, stderr=output, **self.options(name), **options)
        )

    def wait_until_healthy(self, name, process):
        def is_healthy():
            assert process.poll() is None, self.log(name)
            return self.run(name, self.services[name]["healthcheck"]["test"][1:]).returncode == 0

        eventually(is_healthy, lambda: self.log(name))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()


def start_postgres(stack):
    """With the database that the image's entrypoint makes from the service's variables."""
    options = stack.options("postgres") | UNPRIVILEGED
    env, data = options["env"], stack.folder / "postgres" / "data"
    (secret := data.with_name("password")).write_text(env["POSTGRES_PASSWORD"])
    if UNPRIVILEGED:
        shutil.chown(data, **UNPRIVILEGED)
    owner = (f"--username={env['POSTGRES_USER']}", f"--pwfile={secret}", "--auth=scram-sha-256")
    subprocess.run(["initdb", data, *owner, "--no-sync", "-EUTF8"], check=True, **options)
    create = f"CREATE DATABASE {env['POSTGRES_DB']}".encode()
    subprocess.run(["postgres", "--single", "-D", data, "postgres"], input=create, **options)
    return stack.start("postgres", flags=("-D", data, "-k", ""), **UNPRIVILEGED)


def start_seaweedfs(stack):
    parts = ("master.port", "volume.port", "filer.port")
    inner = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
    return stack.start("seaweedfs", ["weed"], [f"-{part}={free_port()}" for part in inner])


def test_the_services_own_commands_publish_a_recipe_to_the_bucket(services, rlprep):
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as folder, Stack(services, Path(folder)) as stack:
        stack.folder.chmod(0o755)
        seaweedfs = start_seaweedfs(stack)
        stack.wait_until_healthy("postgres", start_postgres(stack))
        prefect = stack.start("prefect")
        stack.wait_until_healthy("seaweedfs", seaweedfs)
        for _ in ("the first start", "a later one"):
            result = stack.run("bucket", services["bucket"]["command"])
            assert result.returncode == 0, result.stderr
        stack.wait_until_healthy("prefect", prefect)
        (recipes := stack.folder / "runner" / "recipes").mkdir(parents=True)
        (recipes / "demo.yaml").write_text("dataset: openai/gsm8k\nsample: true")
        runner = stack.start("runner")
        stack.wait_until_healthy("runner", runner)

        ui, s3 = (f"http://{LOOPBACK}:{stack.ports[port]}" for port in ("4200", "8333"))
        api = Api(ui, tuple(SECRETS["PREFECT_AUTH"].split(":")))
        run = api.ended(api.start("demo"))
        assert run["state_name"] == "Published", stack.log("runner")
        client = {k: v for k, v in stack.options("runner")["env"].items() if k.startswith("AWS_")}
        assert rlprep("verify", "--store=s3://rlprep", env=client).code == 0
        assert list(stack.folder.glob("prefect/data/*.db")) == []

        link = api.artifacts(run)["openai-gsm8k-sample-report"]["data"]
        (page,) = re.findall(rf"\((http://{LOOPBACK}:{stack.ports['4280']}/.*)\)", link)
        assert httpx.get(page, timeout=PATIENCE).status_code == 401
        assert (
            "gsm8k.sample"
            in httpx.get(page, auth=api.auth, timeout=PATIENCE).raise_for_status().text
        )

        assert httpx.get(f"{s3}/rlprep").status_code == 403
        assert httpx.post(f"{ui}/api/flows/filter").status_code == 401
        foreign = httpx.get(f"{ui}/api/health", headers={"origin": "https://pages.example"})
        assert "access-control-allow-origin" not in foreign.headers

        runner.send_signal(signal.SIGINT)
        assert runner.wait() == 0
        assert all(each["paused"] for each in api.deployments().values())
        seaweedfs.kill()  # It would take ten seconds over stopping.
