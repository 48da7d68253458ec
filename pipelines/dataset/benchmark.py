"""Opens a benchmark. It needs only questions, and so no answer, no scorer and no recipe."""

import re
from pathlib import Path

from rlprep.pipelines.dataset.member import Member, open_member
from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.dataset.recipe_file import load_recipe
from rlprep.pipelines.dataset.verl_rows import passthrough
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.source import Record, Source
from rlprep.schemas.curation import Curation
from rlprep.schemas.dataset_ref import RecipeFile, SourceFile, parse_dataset
from rlprep.schemas.dataset_spec import DatasetSpec

_QUESTIONS = ("question", "problem", "prompt")
_ANSWERS = ("answer", "final_answer", "ground_truth")
# A question beside one of these may be only a part of its problem.
_PARTS = ("options", "choices", "context", "passage", "input", "image", "images")
_EMPTY: tuple[object, ...] = (None, "", [])


def open_benchmark(name: str, store: str | None, scratch: Path) -> Member:
    ref, path = parse_dataset(name), Path(name).expanduser()
    is_path = path.is_file() or name.startswith(("/", "./", "../"))
    if is_path and not isinstance(ref, RecipeFile | SourceFile):
        data, label = DatasetSpec.model_validate({"from": str(path)}), None
    elif isinstance(ref, RecipeFile) and not (recipe := load_recipe(ref.path)).given(
        "dataset", "mix", *Curation.model_fields
    ):
        keys = recipe.model_dump(include=set(DatasetSpec.model_fields), exclude_unset=True)
        data, label = DatasetSpec.model_validate(keys), recipe.name
    else:
        return open_dataset(DatasetSpec(dataset=name), None, store, scratch)
    named = Path(data.from_) if isinstance(data.from_, str) else path
    label = label or re.sub(r"[^\w-]+", "-", named.name.partition(".")[0], flags=re.ASCII) or "data"
    # The kind that a reward model scores takes any answer, or none.
    unscored = {"scorer": scorer_names(lambda kind: kind.needs_reward_model)[0]}
    if not data.question:
        if not data.scorer:
            data = data.model_copy(update=_read_off(name, data, label, unscored, scratch))
    elif not (data.answer and (data.scorer or data.has_options)):
        data = data.model_copy(update=unscored)
    return open_dataset(data, label, store, scratch)


def _read_off(
    name: str, data: DatasetSpec, label: str, unscored: dict[str, str], scratch: Path
) -> dict[str, str]:
    """The keys that the first rows leave in no doubt."""
    member = open_member(Source(name=label, transform=passthrough), data, scratch)
    batches = (b for chunk in member.chunks(scratch, member.splits) for b in chunk.records())
    rows: list[Record] = [row for row in next(batches, ()) if isinstance(row, dict)]
    first = {key: value for row in rows[::-1] for key, value in row.items() if value not in _EMPTY}
    if not first or ("prompt" in first and ("reward_model" in first or _is_chat(first["prompt"]))):
        reward = first.get("reward_model")
        truth = reward.get("ground_truth") if isinstance(reward, dict) else None
        return unscored if isinstance(truth, dict | list) else {}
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
    return {"question": questions[0], **answer, **unscored}


def _is_chat(prompt: object) -> bool:
    return isinstance(prompt, list) and isinstance(prompt[0], dict) and "content" in prompt[0]
