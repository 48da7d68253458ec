"""The three modules that the first release made public, under the names that they had then."""

import os
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support.parts import CHECKOUT

pytestmark = pytest.mark.slow

IMPORTS = """
import pipelines.source
from pipelines import extract
from pipelines.prompts import INSTRUCTIONS
import rlprep.pipelines.extract, rlprep.pipelines.prompts, rlprep.pipelines.source

assert pipelines.source is rlprep.pipelines.source
assert extract is rlprep.pipelines.extract
assert INSTRUCTIONS is rlprep.pipelines.prompts.INSTRUCTIONS
"""
SOURCE = """
import polars as pl
from pipelines.source import Source, Transform

SOURCE = Source(
    name="acme/mine",
    columns={"q": pl.String},
    transform=Transform(question=pl.col("q"), ground_truth=pl.lit("1")),
    scorer="number",
)
"""
OWN = "from pipelines.own import VALUE\nassert VALUE == {}\n"
LOAD = """
import sys
from pathlib import Path
from rlprep.pipelines.read.bundle import bundle
from rlprep.pipelines.dataset.source_file import load_source

for path in map(Path, sys.argv[1:]):
    load_source(path)
    load_source(bundle(path).unpack())  # As a Ray worker does.
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder / next(iter(files))


def python(code, *words, path=""):
    env = os.environ | {"PYTHONPATH": str(path)}
    command = [sys.executable, "-P", "-c", code, *words]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_old_names_are_the_same_modules_outside_a_source_file():
    python(IMPORTS + "import importlib.util as u\nassert not u.find_spec('pipelines.build')")


def test_each_source_file_gets_the_old_names_and_only_its_own_pipelines(tmp_path):
    code = IMPORTS + SOURCE
    alone = "import importlib.util as u\nassert not u.find_spec('pipelines.own')\n"
    clashing = "from pipelines.extract import MINE, last_box\nassert last_box == 'my own'\n"
    folders = [
        {"a.py": code},
        {"a.py": code + OWN.format(1), "pipelines/__init__.py": "", "pipelines/own.py": "VALUE=1"},
        {"a.py": code + OWN.format(2), "pipelines/own.py": "VALUE=2"},
        {"a.py": code + "assert pipelines.VALUE == 3", "pipelines.py": "VALUE=3"},
        {
            "a.py": SOURCE + clashing + "from pipelines.extract import number_after",
            "pipelines/__init__.py": "",
            "pipelines/extract.py": "MINE, last_box = 1, 'my own'",
        },
        {"a.py": code + alone},
    ]
    files = [write(tmp_path / str(number), each) for number, each in enumerate(folders)]
    python("import pipelines.source\n" + LOAD, *files)


def test_the_old_names_work_with_a_users_package_on_the_path(tmp_path):
    write(tmp_path / "project", {"pipelines/__init__.py": "", "pipelines/own.py": "VALUE=1"})
    file = write(tmp_path, {"a.py": IMPORTS + SOURCE + OWN.format(1)})
    kept = "assert sys.modules['pipelines.own'] is own"
    python(f"from pipelines import own\n{LOAD}{kept}", file, path=tmp_path / "project")


def test_a_checkout_on_the_path_or_beside_the_file_is_not_imported_a_second_time(tmp_path):
    elsewhere = write(tmp_path / "elsewhere", {"a.py": IMPORTS + SOURCE})
    beside = write(tmp_path / "checkout", {"a.py": IMPORTS + SOURCE})
    shutil.copytree(CHECKOUT / "pipelines", beside.with_name("pipelines"))
    python(LOAD, beside)
    python("import pipelines.source\n" + LOAD, elsewhere, path=CHECKOUT)


@pytest.fixture
def project(tmp_path):
    """A user's packages with our folders' names, which fail if anything imports them."""
    names = ("pipelines", "schemas", "flows")
    write(tmp_path / "project", {f"{name}/__init__.py": "raise SystemExit(9)" for name in names})
    return tmp_path / "project"


def test_no_module_of_ours_imports_a_users_packages(project):
    every_module = """
        import importlib, pkgutil, rlprep
        for module in pkgutil.walk_packages(rlprep.__path__, "rlprep."):
            importlib.import_module(module.name)
    """
    python(dedent(every_module), path=project)


def test_a_build_runs_with_a_users_packages_on_the_path(project, rlprep):
    env = {"PYTHONPATH": str(project)}
    built = rlprep("build", "openai/aqua_rat", "--sample", "--direct", "--json", env=env)
    assert built.json["status"] == "published"
