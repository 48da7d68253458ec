"""Rejects code rows whose tests would teach little, or which their own solution fails."""

import hashlib
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

import rlprep_verl
from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.errors import ServiceError, UsageError
from rlprep.pipelines.kinds.code import KIND
from rlprep.pipelines.kinds.code_cases import cases_of, is_python, tokens, whole_program
from rlprep.pipelines.runner import worker_count
from rlprep.pipelines.staging import take
from rlprep.schemas.findings import SolutionFindings, SolutionInputs
from rlprep.schemas.manifest import Reason
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.grade import BrokenTestError
from rlprep_verl.registry import read_meta

_SLICE_BYTES = 32 << 20
_FAILS = "solution_fails: the reference solution doesn't pass every test"
_TOO_SLOW = "solution_fails: the reference solution runs out of time"
_OUTCOMES = ("too_few_tests", "tests_in_prompt", "without_solution", "failed", "passed")


class Trial(NamedTuple):
    solution: str
    tests: str
    prefix: object = None

    def run(self) -> str:
        """Why the solution fails, or nothing if it passes."""
        response = self.solution
        if is_python(response) or "```" not in response:
            response = f"``````python\n{response}\n``````"  # Its strings may hold fences.
        meta = {"code_prefix": self.prefix} if self.prefix else {}
        try:
            result = compute_score("", response, self.tests, {"scorer": KIND.name, "meta": meta})
        except BrokenTestError as error:
            return f"broken_test: {error}"
        except ScorerError as error:
            raise ServiceError(f"run_solutions can't run the solutions: {error}") from error
        if result["score"] == 1:
            return ""
        return _TOO_SLOW if result["timed_out"] else _FAILS

    def place(self) -> Path:
        from huggingface_hub import constants  # Most builds from loose files don't need it.

        digest = hashlib.sha256(json.dumps([*self, _scorer_digest()]).encode()).hexdigest()
        return Path(constants.HF_ASSETS_CACHE, "rlprep", "solutions", digest[:2], digest[2:32])

    def result(self, *, is_alone: bool = False) -> str:
        """The result of `run`, cached. A timeout is kept only if nothing else was running."""
        place = self.place()
        with suppress(OSError, ValueError):  # A file that was cut short is not JSON.
            return str(json.loads(place.read_bytes()))
        if (fault := self.run()) == _TOO_SLOW and not is_alone:
            return fault
        with suppress(OSError):  # Without a cache, the next build runs it again.
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_text(json.dumps(fault))
        return fault


@cache
def _scorer_digest() -> str:
    """A digest of the scorer's code, which also sets the limits of time and memory."""
    folder = Path(rlprep_verl.__path__[0])
    files = [*sorted(folder.glob("sandbox/[!.]*.py")), folder / "scorers/code.py", Path(__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


@dataclass(frozen=True)
class Solutions(Step):
    name, reason, spares_held_out = "solutions", Reason.UNFIT, True

    min_tests: int

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        if recipe.given("min_tests") and not recipe.run_solutions:
            raise UsageError("'min_tests' needs 'run_solutions'.")
        return cls(recipe.min_tests) if recipe.run_solutions else None

    def inputs(self) -> SolutionInputs:
        return SolutionInputs(min_tests=self.min_tests)

    def load(self) -> None:
        """Stop before any row is read if the sandbox doesn't work."""
        if Trial("print(input())", '{"inputs":["1"],"outputs":["1"]}').run():
            raise ServiceError(
                "run_solutions can't run the solutions: a correct program fails in the sandbox. "
                "docs/guides/sandbox.md shows how to set one up."
            )

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        return {"is_code": drafts["scorer"].eq_missing(KIND.name)}

    def decide(self, candidates: Candidates) -> Decision:
        keys = candidates.training.filter("is_code")
        judged: list[tuple[str, str | None]] = []
        for run in bounded_slices(keys["bytes"].to_numpy(), _SLICE_BYTES):
            rows = take(candidates.parts, keys["position"][run].to_numpy()).to_pylist()
            with ThreadPoolExecutor(worker_count()) as pool:
                found = list(pool.map(self._judge, rows))
            for row, verdict in zip(rows, found, strict=True):
                is_slow = verdict[1] == _TOO_SLOW  # The other runs may have slowed it.
                judged.append(self._judge(row, is_alone=True) if is_slow else verdict)
        counts = Counter(outcome for outcome, _ in judged)
        details = pl.Series([detail for _, detail in judged], dtype=pl.String)
        findings = SolutionFindings(min_tests=self.min_tests, **{o: counts[o] for o in _OUTCOMES})
        rejected = keys.select("position", detail=details).drop_nulls("detail")
        return Decision(rejected, findings, _warnings(keys.height, findings.without_solution))

    def _judge(self, row: dict[str, Any], *, is_alone: bool = False) -> tuple[str, str | None]:
        """The row's outcome, and the detail if it is rejected."""
        tests, info = row["reward_model"]["ground_truth"], row["extra_info"]
        cases = cases_of(tests)
        if (count := sum(case.times for case in cases)) < self.min_tests:
            detail = f"too_few_tests: it has {count}, and min_tests is {self.min_tests}"
            return "too_few_tests", detail
        prompt = tokens("\n".join(message["content"] for message in row["prompt"]))
        if all(case.stands_in(prompt) for case in cases):
            return "tests_in_prompt", "tests_in_prompt: every test is an example in the prompt"
        if not info["answer"].strip():
            return "without_solution", None
        trial = Trial(
            whole_program(info["answer"], info["question"]),
            tests,
            read_meta(info["meta"]).get("code_prefix"),
        )
        fault = trial.result(is_alone=is_alone)
        return ("failed", fault) if fault else ("passed", None)


def _warnings(rows: int, unsolved: int) -> tuple[str, ...]:
    if not rows:
        return (f"run_solutions did nothing: no training row has the scorer `{KIND.name}`.",)
    warning = (
        f"{unsolved:,} of {rows:,} training rows of code have no reference solution, so they stay "
        "although their tests are untried. In a recipe, `solution` names the column that has it."
    )
    return (warning,) if unsolved else ()
