"""What the two projects declare, held to what their code imports and to the locks."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.support.parts import CHECKOUT

TRAINER = ["trainer/rlprep_verl"]
# rlprep's wheel holds a copy of the trainer's package.
RLPREP = ["flows", "pipelines", "schemas", "src", *TRAINER]
# verl is the host that loads our plugin, and is never installed by us.
UNDECLARED = {"rlprep", "rlprep_verl", "verl", *sys.stdlib_module_names}
# fsspec imports this for us when it meets an s3:// URL.
LOADED_BY_NAME = {"s3fs"}


def project(folder):
    return tomllib.loads((CHECKOUT / folder / "pyproject.toml").read_text())["project"]


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported(folders):
    modules = set()
    for file in (file for folder in folders for file in (CHECKOUT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Import(names=aliases):
                    modules |= {alias.name.partition(".")[0] for alias in aliases}
                case ast.ImportFrom(module=str(name), level=0):
                    modules.add(name.partition(".")[0])
    owners = packages_distributions()
    return {
        # Some packages, such as pyarrow's stubs, add files to another's module.
        min(map(name_of, owners.get(module, [module])), key=len)
        for module in modules - UNDECLARED
    }


def pins(lock):
    text = (CHECKOUT / "requirements" / lock).read_text()
    found = re.findall(r"(?m)^(\S+==\S+).*\n((?: +--hash.*\n)+)", text)
    return {pin: frozenset(re.findall(r"sha256:\w+", hashes)) for pin, hashes in found}


@pytest.mark.parametrize(
    ("folder", "code", "indirect"), [(".", RLPREP, LOADED_BY_NAME), ("trainer", TRAINER, set())]
)
def test_a_project_declares_what_it_imports_and_nothing_else(folder, code, indirect):
    declared = project(folder)
    groups = [declared["dependencies"], *declared.get("optional-dependencies", {}).values()]
    assert {name_of(each) for group in groups for each in group} == imported(code) | indirect


def test_the_two_projects_agree_on_their_version_plugins_and_shared_dependencies():
    root, trainer = project("."), project("trainer")
    assert (root["version"], root["entry-points"]) == (trainer["version"], trainer["entry-points"])
    assert set(trainer["dependencies"]) <= set(root["dependencies"])


def test_the_lock_for_running_is_a_part_of_the_lock_for_development():
    assert pins("run.txt").items() <= pins("dev.txt").items()


def test_the_lock_for_running_has_every_dependency_and_no_tool_for_development():
    locked = set(map(name_of, pins("run.txt")))
    assert locked >= set(map(name_of, project(".")["dependencies"]))
    assert not locked & {"ray", "prefect-ray", "mypy", "selenium", "pytest", "ruff"}
