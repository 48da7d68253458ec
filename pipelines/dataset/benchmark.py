"""Opens a benchmark. It needs only questions, and so no answer, no scorer and no recipe."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from rlprep.pipelines.dataset.member import Member, open_member
from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.dataset.recipe_file import dataset_of, load_recipe
from rlprep.pipelines.dataset.suites import suites
from rlprep.pipelines.dataset.verl.rows import passthrough
from rlprep.pipelines.errors import DataError, RlprepError, UsageError, suggestion
from rlprep.pipelines.kinds import kind_with
from rlprep.pipelines.source import Record, Source
from rlprep.pipelines.sources import all_sources
from rlprep.pipelines.store.release import open_release
from rlprep.schemas.curation import Curation
from rlprep.schemas.dataset_ref import RecipeFile, SourceFile, parse_dataset
from rlprep.schemas.dataset_spec import DatasetSpec

_QUESTIONS = ("question", "problem", "prompt")
_ANSWERS = ("answer", "final_answer", "ground_truth")
# A question beside one of these may be only a part of its problem.
_PARTS = ("options", "choices", "context", "passage", "input", "image", "images")
_EMPTY: tuple[object, ...] = (None, "", [])
_SUITE = "suite:"


def open_benchmarks(names: Iterable[str], store: str | None, scratch: Path) -> list[Member]:
    """Open each benchmark once, and in place of a suite all its members."""
    opened: dict[str, Member] = {}
    for name in names:
        members = _suite(name, store)
        for each in [name] if members is None else members:
            try:
                opened[each] = opened.get(each) or open_benchmark(each, store, scratch)
            except RlprepError as error:
                if members is None:
                    raise
                raise type(error)(
                    f"The suite {name!r} needs {each}. {error} To do without it, name the other "
                    "benchmarks one by one: `rlprep sources` lists them."
                ) from error
    return list(opened.values())


def _suite(name: str, store: str | None) -> list[str] | None:
    """The members of the suite that this names, or None if it names something else."""
    if not re.fullmatch(rf"{_SUITE}.*|\w+", name) or Path(name).is_file():
        return None
    known, bare = suites(), name.removeprefix(_SUITE)
    members = known.get(bare.lower())
    if bare == name and _is_stored(name, store):
        if members is not None:
            raise UsageError(
                f"{name!r} is both a suite and a release in the store. "
                f"Write {_SUITE}{name} or {name}@latest."
            )
    elif members is None and (bare != name or _is_nearest_to_a_suite(bare, known)):
        raise UsageError(
            f"No suite is called {bare!r}.{suggestion(bare, known)} "
            f"The suites are: {', '.join(known)}."
        )
    return members


def _is_nearest_to_a_suite(name: str, known: Collection[str]) -> bool:
    """A name that is more like a source's gets that source as its suggestion."""
    sources = [source.name for source in all_sources()]
    hint = suggestion(name, known)
    return bool(hint) and hint == suggestion(name, [*sources, *known])


def _is_stored(name: str, store: str | None) -> bool:
    try:
        open_release(store, name)
    except (DataError, UsageError):
        return False
    return True


def open_benchmark(name: str, store: str | None, scratch: Path) -> Member:
    ref, path = parse_dataset(name), Path(name).expanduser()
    is_path = path.is_file() or name.startswith(("/", "./", "../"))
    if is_path and not isinstance(ref, RecipeFile | SourceFile):
        data, label = DatasetSpec.model_validate({"from": str(path)}), None
    elif isinstance(ref, RecipeFile) and not (recipe := load_recipe(ref.path)).given(
        "dataset", "mix", *Curation.model_fields
    ):
        data, label = dataset_of(recipe), recipe.name
    else:
        return open_dataset(DatasetSpec(dataset=name), None, store, scratch)
    named = Path(data.from_) if isinstance(data.from_, str) else path
    label = label or re.sub(r"[^\w-]+", "-", named.name.partition(".")[0], flags=re.ASCII) or "data"
    if not data.maps_columns:
        if not data.scorer:
            data = data.model_copy(update=_evident_keys(name, data, label, scratch))
    elif not (data.answer and (data.scorer or data.has_options)):
        data = data.model_copy(update=_unscored())
    return open_dataset(data, label, store, scratch)


def _unscored() -> dict[str, str]:
    """The kind that a reward model scores takes any answer, or none."""
    return {"scorer": kind_with(lambda kind: kind.needs_reward_model).name}


def _evident_keys(name: str, data: DatasetSpec, label: str, scratch: Path) -> dict[str, str]:
    """The recipe keys that the first rows show. If the question is unclear, it is refused."""
    member = open_member(Source(name=label, transform=passthrough), data, scratch)
    batches = (b for chunk in member.chunks(scratch, member.splits) for b in chunk.records())
    rows: list[Record] = [row for row in next(batches, ()) if isinstance(row, dict)]
    first = {key: value for row in rows[::-1] for key, value in row.items() if value not in _EMPTY}
    if not first or ("prompt" in first and ("reward_model" in first or _is_chat(first["prompt"]))):
        reward = first.get("reward_model")
        truth = reward.get("ground_truth") if isinstance(reward, dict) else None
        return _unscored() if isinstance(truth, dict | list) else {}
    questions, answers, parts = (
        [key for key in first if key.lower() in names] for names in (_QUESTIONS, _ANSWERS, _PARTS)
    )
    if len(questions) != 1 or parts or not isinstance(first[questions[0]], str):
        raise UsageError(
            f"Which columns of the benchmark {name} hold its problems? It has: "
            f"{', '.join(first)}. Name them in a recipe with the keys 'from' and 'question', "
            "and 'options' or 'images' if it has those, and decontaminate against the recipe."
        )
    answer = {"answer": answers[0]} if len(answers) == 1 else {}
    return {"question": questions[0], **answer, **_unscored()}


def _is_chat(prompt: object) -> bool:
    return isinstance(prompt, list) and isinstance(prompt[0], dict) and "content" in prompt[0]
