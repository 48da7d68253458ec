"""Runs a source file, and gives the record of what it would have saved."""

import ast
import sys
import traceback
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from rlprep.pipelines.dataset.script.hooks import Hooks
from rlprep.pipelines.dataset.script.rewrite import (
    HOOKS,
    Rewriter,
    called_names,
    is_main,
    tolerant_import,
)
from rlprep.pipelines.dataset.script.rows import SAVES
from rlprep.pipelines.dataset.script.run import Finished, Run
from rlprep.pipelines.dataset.script.state import MODULE
from rlprep.pipelines.dataset.script.unknown import Refusal
from rlprep.pipelines.errors import UsageError, excerpt, first_line

_SCRIPT_CALLS = {*SAVES, "parse_args", "parse_known_args", "load_dataset"}


def trace(
    path: Path,
    splits: tuple[str, ...] = ("train", "test"),
    tables: Collection[int] = (),
    reads_by_hand: bool = False,
) -> Run:
    """`splits` are the names that the script finds if it lists its input's splits."""
    module = ModuleType(MODULE)
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    run = Run(vars(module), splits, tables, reads_by_hand)
    run.names[HOOKS] = Hooks(run)
    try:
        with suppress(Finished):
            _execute(ast.parse(path.read_bytes(), str(path)), path, run)
    except Refusal as refusal:
        run.refusal = refusal
    except (Exception, SystemExit) as error:
        if run.left_out:  # The likely cause is a statement that was left out, such as a `return`.
            run.refusal = run.left_out
            return run
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = f"{type(error).__name__}: {first_line(error)}"
        remedy = " Its arguments have their defaults. Mend or delete the line." * run.is_main
        raise UsageError(
            f"{path} can't be loaded{''.join(lines[-1:])}: {cause}.{remedy}"
        ) from error
    finally:
        run.is_tracing = False
    return run


def explained(path: Path, refusal: Refusal) -> UsageError:
    lines = path.read_bytes().splitlines()[refusal.line - 1 : refusal.line]
    code = excerpt(b"".join(lines).decode(errors="replace"))
    return UsageError(f"{path} can't be honoured: line {refusal.line}, `{code}`, {refusal.why}.")


def _execute(tree: ast.Module, path: Path, run: Run) -> None:
    def execute(body: list[ast.stmt]) -> None:
        code = ast.fix_missing_locations(ast.Module(futures + body, []))
        exec(compile(code, str(path), "exec", dont_inherit=True), run.names)

    futures = [each for each in tree.body if getattr(each, "module", None) == "__future__"]
    blocks = [each for each in tree.body if isinstance(each, ast.If) and is_main(each)]
    above = [each for each in tree.body if each not in blocks and each not in futures]
    calls = called_names(tree)
    if "SOURCE" in _names(above) or not (blocks or calls & _SCRIPT_CALLS):
        above += [each for block in blocks for each in block.orelse]
        execute(_tolerant(above, _names(above) if "SOURCE" in _names(above) else ()))
        return
    saving = (n for n in ast.walk(tree) if isinstance(n, ast.Attribute) and n.attr in SAVES)
    run.saves_on = next((node.lineno for node in saving), 0)
    run.has_main = bool(blocks)
    rewriter = Rewriter()
    run.names[HOOKS].statements = rewriter.statements
    execute(rewriter.visit(ast.Module(above, [])).body)
    run.loads_above = {rows.load.line for rows in run.made}
    run.is_main = True
    execute(rewriter.visit(ast.Module([s for block in blocks for s in block.body], [])).body)


def _names(body: list[ast.stmt]) -> set[str]:
    nodes = [node for statement in body for node in ast.walk(statement)]
    imported = (node.asname or node.name for node in nodes if isinstance(node, ast.alias))
    return {node.id for node in nodes if isinstance(node, ast.Name)} | ({"SOURCE"} & {*imported})


def _tolerant(body: list[ast.stmt], needed: Collection[str] = ()) -> list[ast.stmt]:
    """A package needn't be installed unless the rows need it."""
    result: list[ast.stmt] = []
    for each in body:
        if isinstance(each, ast.Import | ast.ImportFrom) and not any(
            (alias.asname or alias.name.partition(".")[0]) in needed for alias in each.names
        ):
            result += tolerant_import(each)
        else:
            result.append(each)
    return result
