"""Rules about what the modules of `flows` may use, checked on their syntax trees."""

import ast

import pytest

from tests.support.parts import CHECKOUT

PUBLIC_PREFECT = {
    "prefect",
    "prefect.artifacts",
    "prefect.cache_policies",
    "prefect.client.orchestration",
    "prefect.client.schemas.actions",
    "prefect.client.schemas.filters",
    "prefect.client.schemas.objects",
    "prefect.client.schemas.responses",
    "prefect.client.schemas.schedules",
    "prefect.context",
    "prefect.exceptions",
    "prefect.futures",
    "prefect.logging.loggers",
    "prefect.runner",
    "prefect.settings",
    "prefect.states",
    "prefect.task_runners",
    "prefect.types.entrypoint",
}
INTERNALS = "prefect_internals.py"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MODULES = {
    path.relative_to(CHECKOUT / "flows").as_posix(): ast.parse(path.read_text())
    for path in (CHECKOUT / "flows").rglob("*.py")
}


def imports(tree):
    """Each imported module, with the name that is taken from it, if any."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)


def uses_private_prefect(tree):
    used = [(module, name) for module, name in imports(tree) if module.split(".")[0] == "prefect"]
    private_attributes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[-1] != "_"
        if ast.unparse(node.value) not in ("self", "os")
    ]
    return bool(used and private_attributes) or any(
        module not in PUBLIC_PREFECT or name.startswith("_") or name == "server"
        for module, name in used
    )


def test_only_one_module_uses_prefects_internals():
    assert [name for name, tree in MODULES.items() if uses_private_prefect(tree)] == [INTERNALS]


@pytest.mark.parametrize(
    "code",
    [
        "import prefect.server.api",
        "from prefect import server",
        "from prefect.context import _deployment_id",
        "def late():\n    from prefect._vendor import croniter",
        "from prefect.runner import Runner\nRunner()._client",
    ],
)
def test_each_kind_of_private_use_is_noticed(code):
    assert uses_private_prefect(ast.parse(code))


def test_the_internals_module_imports_prefect_only_inside_functions():
    top = [node for node in MODULES[INTERNALS].body if not isinstance(node, FUNCTIONS)]
    assert not [module for node in top for module, _ in imports(node) if "prefect" in module]


def test_only_one_module_starts_processes():
    starters = [
        name
        for name, tree in MODULES.items()
        if {module.split(".")[0] for module, _ in imports(tree)} & {"subprocess", "multiprocessing"}
    ]
    assert starters == ["server/child.py"]
