"""Which reward function can score a row. Only an empty response is scored, and no code is run."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from rlprep.pipelines.check.faults import Fault, FaultReport, Stage
from rlprep.pipelines.check.rows import DROP, part
from rlprep.pipelines.kinds import is_installed, kind_for, scorer_names
from rlprep.pipelines.source import Record
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.registry import is_path, scorer_for
from rlprep_verl.stock import CODE_SOURCES, SEARCH_SOURCES, is_dapo, stock_verl_scores

Reward = Literal["rlprep_verl", "stock", "custom"]
"""The reward function that the run will use."""

_USE_OURS = (
    "Install rlprep_verl on the trainer, and set reward.custom_reward_function.path="
    "pkg://rlprep_verl reward.custom_reward_function.name=compute_score."
)


class Route(NamedTuple):
    data_source: str
    scored_by: Literal["stock", "rlprep_verl", "reward_model", "none"]
    """`stock` means unmodified verl. `rlprep_verl` means that only our function can score it."""
    scorer: str
    """The scorer that rlprep_verl would choose."""


def route_of(row: Record) -> Route | None:
    """None for a row that lacks what a scorer is chosen by."""
    source, reward = row.get("data_source"), part(row, "reward_model")
    if not isinstance(source, str):
        return None
    scorer = str(part(row, "extra_info").get("scorer") or scorer_for(source))
    kind, truth = kind_for(scorer), reward.get("ground_truth")
    if kind.needs_reward_model or (
        reward.get("style") == "model" and not _stock_takes(source, truth)
    ):
        return Route(source, "reward_model", scorer_names(lambda k: k.needs_reward_model)[0])
    if truth is None:
        return None
    if _stock_takes(source, truth):
        return Route(source, "stock", scorer)
    is_readable = kind.is_own or kind.reads_structures or not isinstance(truth, dict | list)
    return Route(source, "rlprep_verl" if is_readable and not kind.is_stock else "none", scorer)


def _stock_takes(source: str, truth: object) -> bool:
    if source in SEARCH_SOURCES:
        return isinstance(truth, dict) and "target" in truth
    return stock_verl_scores(source) and isinstance(
        truth, str | dict if source in CODE_SOURCES else str
    )


def route_faults(route: Route, reward: Reward, own: Collection[str]) -> Iterator[Fault]:
    """`own` has the names of the scorers whose files the user gave."""
    source, name = route.data_source, repr(route.data_source[:100])
    column, lack = "data_source", f"Stock verl has no scorer for {name}"
    if stock_verl_scores(source) or source in SEARCH_SOURCES:
        wanted = "a struct with `target`" if source in SEARCH_SOURCES else "text"
        column, lack = "reward_model.ground_truth", f"verl's scorer for {name} needs {wanted} here"
    if reward == "custom":
        return
    if route.scored_by == "none":
        remedy = (
            "Name a scorer: `rlprep new dataset FILE` writes a recipe for that, and `rlprep new "
            "reward NAME` a scorer. If the run has its own function, check with --reward custom."
        )
        yield Fault("no_scorer", "reward", column, f"{lack}. rlprep_verl can't help.", remedy)
    elif route.scored_by == "reward_model":
        message = f"Rows of {name} are for a reward model. No rule scores them."
        yield Fault("needs_reward_model", None, column, message, "Give the run a reward model.")
    elif route.scored_by == "rlprep_verl":
        stage: Stage | None = "reward" if reward == "stock" else None
        message = f"{lack}. rlprep_verl scores it with {route.scorer!r}."
        yield Fault("needs_rlprep_verl", stage, column, message, _USE_OURS)
    if reward == "rlprep_verl" and is_path(route.scorer):
        message = f"The scorer {route.scorer[:100]!r} is a path, and a path in a row is never run."
        remedy = "If you trust the file, build these rows with --scorer FILE.py:FUNCTION."
        yield Fault("path_as_scorer", "reward", "extra_info.scorer", message, remedy)
    elif reward == "rlprep_verl" and route.scorer not in own and not is_installed(route.scorer):
        message = f"The scorer {route.scorer[:100]!r} is not installed here."
        remedy = (
            "Install it where verl runs. If it is from a file, launch with `rlprep verl-args`, and "
            "check with --scorer FILE.py:FUNCTION, as the file was at the build."
        )
        yield Fault("unknown_scorer", None, "extra_info.scorer", message, remedy)


def refusals(row: Record, route: Route, reward: Reward) -> Iterator[Fault]:
    """Report a ground truth that our scorer refuses, such as a letter that no option has."""
    kind = kind_for(route.scorer)
    # For an empty response, a built-in scorer checks the row, but runs no code and asks no model.
    if reward != "rlprep_verl" or not kind.is_built_in or route.scored_by == "none":
        return
    truth = row["reward_model"]["ground_truth"]
    try:
        compute_score(route.data_source, "", truth, part(row, "extra_info"))
    except ScorerError as error:
        stage: Stage | None = None if route.scored_by == "stock" else "reward"
        message = f"rlprep_verl's {route.scorer} scorer refuses it: {str(error)[:200]}"
        yield Fault("refused_truth", stage, "reward_model.ground_truth", message, DROP)


def mixed_scorers(files: Mapping[str, Iterable[Route]], reward: Reward) -> Iterator[FaultReport]:
    stock = {
        is_dapo(route.data_source): (file, route)
        for file, routes in files.items()
        for route in routes
        if route.scored_by == "stock"
    }
    if len(stock) < 2 or reward == "custom":
        return
    (file, dicts), (_, floats) = stock[True], stock[False]
    message = (
        f"Stock verl scores {dicts.data_source[:100]!r} with a dict and -1 or 1, and "
        f"{floats.data_source!r} with a number from 0 to 1. A batch that has both can crash."
    )
    stage: Stage | None = "reward" if reward == "stock" else None
    yield FaultReport(file, Fault("mixed_scorers", stage, "data_source", message, _USE_OURS))
