"""Installed outside the checkout, with only its declared dependencies, `rlprep` does the same."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from itertools import permutations
from pathlib import Path

import pytest

from tests.support.parts import CHECKOUT, SCRIPTS
from tests.support.stores import GSM8K

UV = SCRIPTS / "uv"
PLACES = {
    "flows/": "rlprep/flows/",
    "pipelines/": "rlprep/pipelines/",
    "schemas/": "rlprep/schemas/",
    "src/pipelines/": "pipelines/",
    "src/rlprep/": "rlprep/",
    "src/wheel-only/": "",
    "trainer/rlprep_verl/": "rlprep/_bundled/rlprep_verl/",
}
PLUGIN = """
import importlib.metadata, importlib.util
plugins = importlib.metadata.entry_points(group="verl.plugins")
module, _ = sorted({entry.module for entry in plugins})
print(importlib.util.find_spec(module).origin)
"""
SCORE = """
import rlprep_verl
print(rlprep_verl.compute_score("x", r"\\boxed{x+x}", "2x", {"scorer": "math"})["score"])
"""
FINGERPRINT = "from rlprep.pipelines.stages.fingerprint import fingerprint as f; print(f(None))"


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
        if (CHECKOUT / name).is_file() or (CHECKOUT / name).is_symlink():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Copy")):
        call("git", *words, cwd=folder)
    return folder


def build(project, folder, target="wheel"):
    call(SCRIPTS / "hatchling", "build", f"--target={target}", "--directory", folder, cwd=project)
    return next(folder.iterdir())


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return sorted(name for name in archive.namelist() if ".dist-info/" not in name)


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    return build(repository, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def wheels(wheel, repository, tmp_path_factory):
    trainer = build(repository / "trainer", tmp_path_factory.mktemp("dist"))
    return {"rlprep": wheel, "rlprep-verl": trainer}


class Site:
    """An environment that borrows our dependencies, but can't see the checkout."""

    def __init__(self, folder):
        self.folder = folder
        call(UV, "venv", "--python", sys.executable, folder, cwd=folder.parent)
        self.packages = next(folder.glob("lib/*/site-packages"))

    def pip(self, command, *words):
        call(UV, "pip", command, "--python", self.folder, *words, cwd=self.folder)

    def borrow(self):
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def python(self, code):
        return call(self.folder / "bin/python", "-c", code, cwd=self.folder).strip()


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "venv")


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both installs, so that the dependencies are compiled only once."""
    folder = tmp_path_factory.mktemp("venv")
    call(UV, "venv", "--python", sys.executable, folder, cwd=folder)
    return folder


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel, repository):
    listed = call("git", "ls-files", cwd=repository).splitlines()
    assert files_of(wheel) == sorted(
        place + name.removeprefix(folder)
        for folder, place in PLACES.items()
        for name in listed
        if name.startswith(folder) and (repository / name).is_file()
    )
    assert "pipelines/__init__.py" not in files_of(wheel)


def test_the_sdist_gives_the_same_wheels(wheels, repository, tmp_path):
    with tarfile.open(build(repository, tmp_path / "sdist", "sdist")) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    [root] = (tmp_path / "unpacked").iterdir()
    for name, project in ("rlprep", root), ("rlprep-verl", root / "trainer"):
        assert files_of(build(project, tmp_path / name)) == files_of(wheels[name])


@pytest.mark.parametrize("order", [*permutations(["rlprep", "rlprep-verl"])], ids=" then ".join)
@pytest.mark.parametrize("removed", ["rlprep", "rlprep-verl"])
def test_removing_one_wheel_leaves_the_other_whole(order, removed, wheels, site):
    for name in order:
        site.pip("install", "--no-deps", wheels[name])
    assert Path(site.python(PLUGIN)) == site.packages / "rlprep_verl/grpo_clip.py"
    site.pip("uninstall", removed)
    [kept] = set(wheels) - {removed}
    assert all((site.packages / name).is_file() for name in files_of(wheels[kept]))
    assert Path(site.python(PLUGIN)).is_relative_to(site.packages)
    site.borrow()
    assert site.python(SCORE) == "1.0"


def test_an_install_into_a_plain_folder_has_the_trainers_package(wheel, site, tmp_path):
    site.pip("install", "--no-deps", "--target", tmp_path / "plain", wheel)
    site.borrow()
    assert site.python(f"import sys; sys.path[0] = {str(tmp_path / 'plain')!r}{SCORE}") == "1.0"


def test_the_fingerprint_is_the_same_with_either_copy_of_the_trainers_package(wheels, site):
    site.borrow()
    site.pip("install", "--no-deps", wheels["rlprep"])
    alone = site.python(FINGERPRINT)
    site.pip("install", "--no-deps", wheels["rlprep-verl"])
    assert site.python(FINGERPRINT) == alone


def test_another_version_of_the_trainers_package_is_refused(wheels, site):
    site.pip("install", "--no-deps", *wheels.values())
    site.python("import rlprep")
    [metadata] = site.packages.glob("rlprep_verl-*/METADATA")
    metadata.write_text("Metadata-Version: 2.1\nName: rlprep-verl\nVersion: 0.1.0\n")
    with pytest.raises(AssertionError, match=r"can't use the installed rlprep-verl 0\.1\.0"):
        site.python("import rlprep")
    site.python("import rlprep_verl")


@pytest.mark.parametrize("origin", ["wheel", "git URL"])
def test_an_installed_copy_runs_the_same_job(
    origin, wheel, repository, venv, cli, use, real_hub, minio, shared_data, tmp_path
):
    package = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    pins = ("--constraints", CHECKOUT / "requirements" / "dev.txt")
    install = (UV, "pip", "install", "--python", venv, *pins, "--reinstall-package=rlprep")
    call(*install, package, cwd=tmp_path)
    where = call(venv / "bin/python", "-c", "import rlprep; print(rlprep.__file__)", cwd=tmp_path)
    assert where.startswith(str(venv))

    use(real_hub.env | minio.env)
    command = (venv / "bin/rlprep", "build", GSM8K, "--store", minio.bucket(), "--json")
    theirs = json.loads(call(*command, cwd=tmp_path))
    ours = cli("build", GSM8K, "--from", shared_data / "hub" / GSM8K, "--json").json
    assert (theirs["status"], theirs["version"]) == ("published", ours["version"])
