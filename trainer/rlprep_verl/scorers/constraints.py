"""Scores a response by the share of its row's constraints that it meets."""

from rlprep_verl.constraints import own
from rlprep_verl.constraints.checks import CHECKS
from rlprep_verl.constraints.counting import says_something
from rlprep_verl.constraints.truth import constraints_of
from rlprep_verl.grade import Grade, Task


def grade(response: str, task: Task) -> Grade:
    constraints = constraints_of(task.reference)
    if not says_something(response):  # Silence would meet every prohibition.
        return Grade(0.0, False)
    missed = [
        kind
        for kind, arguments in constraints
        if not (
            CHECKS[kind](response, **arguments)
            if kind in CHECKS
            else own.is_met(kind, response, arguments, task.timeout)
        )
    ]
    share = (len(constraints) - len(missed)) / len(constraints)
    return Grade(share, True, f"missed {', '.join(missed)}" if missed else "met all")
