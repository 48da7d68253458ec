"""The kinds of task. Each module here that defines `KIND` adds one, named after its scorer.

Other modules ask a kind for what they need to know, and never test a scorer's name.
"""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points

from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.kinds.own import OwnKind
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep_verl.registry import ENTRY_POINTS


@cache
def all_kinds() -> tuple[Kind, ...]:
    """In the order in which `new dataset` tries them. A user's own scorers are not among them."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    kinds = (module.KIND for module in modules if hasattr(module, "KIND"))
    return tuple(sorted(kinds, key=lambda kind: (kind.rank, kind.name)))


def kind_for(scorer: str | None) -> Kind:
    """A name that no kind has is taken for a user's own scorer."""
    return next((k for k in all_kinds() if k.name == scorer), None) or OwnKind(scorer or "")


def kind_with(trait: Callable[[Kind], bool]) -> Kind:
    return next(filter(trait, all_kinds()))


def scorer_names(where: Callable[[Kind], bool] = lambda _: True) -> list[str]:
    return [kind.name for kind in all_kinds() if where(kind)]


def scorer_list(where: Callable[[Kind], bool] = lambda _: True) -> str:
    """The built-in scorers as a message lists them: "choice, number, math or qa"."""
    *others, last = scorer_names(lambda kind: kind.is_built_in and where(kind))
    return f"{', '.join(others)} or {last}" if others else last


def is_installed(scorer: str) -> bool:
    return not kind_for(scorer).is_own or scorer in entry_points(group=ENTRY_POINTS).names


def recognise(sample: Sample) -> Guess | None:
    """The guess of the first kind that takes the rows for its own."""
    return next(filter(None, (kind.recognise(sample) for kind in all_kinds())), None)


def has_short_answers(guess: Guess) -> bool:
    """False once a kind has recognised ground truths of its own form, such as tests or calls."""
    return "scorer" not in guess.keys or kind_for(guess.keys["scorer"]).reads_short_answer
