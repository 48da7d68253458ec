"""Rows where the run and our scorer disagree on whether a response is right."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isclose

from rlprep.pipelines.audit.suspects.findings import (
    Sample,
    Suspect,
    ending,
    quoted,
    suspect,
    truth_of,
)
from rlprep.pipelines.rollouts.pass_rates import pass_mark
from rlprep.pipelines.rollouts.read import PASS_MARK
from rlprep.pipelines.source import Record

_FORMAT_SCORE = 0.1
_SIGNED_WRONG = -1
# verl keeps rewards as 32-bit floats.
_TOLERANCE = 1e-4


def run_verdict(sample: Sample, score_range: tuple[float, float]) -> bool | None:
    """Whether the run took a response for right, or None if a penalty or a part may hide that."""
    reward, (lowest, highest) = sample.recorded, score_range
    if reward is None:
        return None
    if sample.ours and not sample.is_accuracy:
        if isclose(reward, sample.ours["score"], abs_tol=_TOLERANCE):
            return sample.is_right
        if not sample.is_right and sample.ours["score"] > lowest and reward < highest:
            return None
    if reward > (PASS_MARK if sample.is_accuracy else pass_mark(lowest, highest)):
        return True
    if sample.is_cut_off:  # Many runs give these the lowest reward, whatever they say.
        return None
    is_wrong = reward <= lowest or isclose(reward, _FORMAT_SCORE, abs_tol=_TOLERANCE)
    return False if is_wrong or sample.is_accuracy else None


@dataclass
class _Difference:
    example: str
    count: int = 0


class RewardDifferences:
    """On a scale of -1 and +1, a length penalty can take a right answer down to 0 or below.

    A source's scale shows in what its wrong answers get, so such cases wait until the end.
    """

    def __init__(self) -> None:
        self._wrong: Counter[tuple[str, bool]] = Counter()
        self._found: dict[int, dict[bool, _Difference]] = {}
        self._compared: Counter[int] = Counter()

    def add(self, position: int, row: Record, sample: Sample, verdict: bool | None) -> None:
        if sample.ours is None or sample.recorded is None:
            return
        self._compared[position] += 1
        is_signed = sample.recorded <= _SIGNED_WRONG
        if not (sample.is_right or sample.is_accuracy or verdict):
            self._wrong[row["data_source"], is_signed] += 1
        if verdict in (None, sample.is_right):
            return
        ours = "right" if sample.is_right else "wrong"
        example = (
            f"In {sample.file}, the run recorded {'acc ' * sample.is_accuracy}{sample.recorded:g} "
            f"for one that is {ours} by our scorer, which reads "
            f"{quoted(sample.answer) if sample.answer else 'no answer'} against "
            f"{quoted(truth_of(row))}. It ends: {ending(sample.response)}"
        )
        is_sure = bool(verdict) or is_signed or sample.is_accuracy
        self._found.setdefault(position, {}).setdefault(is_sure, _Difference(example)).count += 1

    def suspects(self, row_at: Callable[[int], Record]) -> Iterator[Suspect]:
        for position, found in self._found.items():
            row = row_at(position)
            is_signed = (
                self._wrong[row["data_source"], True] > self._wrong[row["data_source"], False]
            )
            if kept := [each for is_sure, each in found.items() if is_sure or not is_signed]:
                count, total = sum(each.count for each in kept), self._compared[position]
                evidence = f"The verdicts differ on {count} of {total} responses. {kept[0].example}"
                yield suspect(row, "reward", evidence)
