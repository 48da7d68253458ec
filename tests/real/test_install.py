"""Installed outside the checkout, with only its declared dependencies, `rlprep` does the same."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.parts import CHECKOUT, SCRIPTS
from tests.support.stores import GSM8K

UV = SCRIPTS / "uv"


def call(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, edits included, as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listed.splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Copy")):
        call("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(SCRIPTS / "hatchling", "build", "--target=wheel", "--directory", folder, cwd=repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both installs, so that the dependencies are compiled only once."""
    folder = tmp_path_factory.mktemp("venv")
    call(UV, "venv", "--python", sys.executable, folder, cwd=folder)
    return folder


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel, repository):
    listed = call("git", "ls-files", "schemas", "pipelines", "flows", "trainer/*/*", cwd=repository)
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {name.removeprefix("trainer/") for name in listed.splitlines()}


@pytest.mark.parametrize("origin", ["wheel", "git URL"])
def test_an_installed_copy_runs_the_same_job(
    origin, wheel, repository, venv, cli, use, real_hub, minio, shared_data, tmp_path
):
    package = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    pins = ("--constraints", CHECKOUT / "requirements" / "dev.txt")
    install = (UV, "pip", "install", "--python", venv, *pins, "--reinstall-package=rlprep")
    call(*install, package, cwd=tmp_path)
    where = call(venv / "bin/python", "-c", "import flows; print(flows.__file__)", cwd=tmp_path)
    assert where.startswith(str(venv))

    use(real_hub.env | minio.env)
    command = (venv / "bin/rlprep", "build", GSM8K, "--store", minio.bucket(), "--json")
    theirs = json.loads(call(*command, cwd=tmp_path))
    ours = cli("build", GSM8K, "--from", shared_data / "hub" / GSM8K, "--json").json
    assert (theirs["status"], theirs["version"]) == ("published", ours["version"])
