"""One `rlprep serve`, installed from a wheel, with MinIO, the Hub stand-in and a webhook."""

import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.chat_server import ChatServer
from tests.support.hub import Hub, serve_hub
from tests.support.parts import CHECKOUT, SCRIPTS
from tests.support.service import Service, Webhook, serve_webhook, serving

BROKEN = {
    "bad-yaml": "dataset: [openai/gsm8k",
    "bad-cron": "dataset: openai/gsm8k\nschedule: nightly",
    "bad-zone": "dataset: openai/gsm8k\nschedule: 0 3 * * *\ntimezone: Mars/Olympus",
    "bad-dataset": "dataset: openai/gsm9k\nschedule: 0 3 * * *",
}


@dataclass
class Site:
    folder: Path
    service: Service
    hub: Hub
    webhook: Webhook
    model: ChatServer
    store: str
    env: dict[str, str]
    """For a command in another terminal. It names no Prefect server."""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's `rlprep`. It borrows our dependencies, but can't see the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    uv, venv = SCRIPTS / "uv", folder / "venv"
    build = [SCRIPTS / "hatchling", "build", "--target=wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    subprocess.run([uv, "venv", "--python", sys.executable, venv], check=True)
    wheel = next(folder.glob("*.whl"))
    subprocess.run([uv, "pip", "install", "--python", venv, "--no-deps", wheel], check=True)
    (next(venv.glob("lib/*/site-packages")) / "ours.pth").write_text(sysconfig.get_path("purelib"))
    return venv / "bin" / "rlprep"


@pytest.fixture(scope="module")
def site(tmp_path_factory, installed, minio):
    folder = tmp_path_factory.mktemp("site")
    (folder / "recipes").mkdir()
    for name, text in BROKEN.items():
        (folder / "recipes" / f"{name}.yaml").write_text(text)
    yearly = "dataset: openai/aqua_rat\nsample: true\nschedule: 0 3 29 2 *\ntimezone: Asia/Tokyo"
    (folder / "recipes" / "rare.yaml").write_text(yearly)
    # A user's own folders of these names must not shadow our package.
    for package in ("flows", "rlprep"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise SystemExit('shadowed')")

    store = minio.bucket()
    with (
        serve_hub(tmp_path_factory.mktemp("hub")) as hub,
        serve_webhook() as webhook,
        ChatServer().running() as model,
    ):
        env = minio.env | hub.env | {"PREFECT_HOME": str(folder / "home")}
        own = {"RLPREP_WEBHOOK": webhook.url, "HF_HOME": str(folder / "huggingface")}
        own["PREFECT_RUNNER_POLL_FREQUENCY"] = "1"
        # On a busy machine, a frequent schedule's runs would pile up and starve each other.
        own["PREFECT_RUNNER_PROCESS_LIMIT"] = "1"
        own |= {"RLPREP_PROFILE_ENDPOINTS": model.endpoint, "RLPREP_PROFILE_API_KEY": "hunter5"}
        with serving(folder, env | own, f"--store={store}", program=installed) as service:
            yield Site(folder, service, hub, webhook, model, store, env | {"RLPREP_STORE": store})
