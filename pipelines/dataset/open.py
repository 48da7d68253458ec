"""Opens a source, a user's files, a recipe or a published release as a member of a build."""

from dataclasses import replace
from pathlib import Path

from rlprep.pipelines.dataset.define import define
from rlprep.pipelines.dataset.filters import filters_for
from rlprep.pipelines.dataset.member import Member, check_splits, member_of, open_member
from rlprep.pipelines.dataset.pin import InputListing
from rlprep.pipelines.dataset.recipe_file import dataset_of, load_recipe
from rlprep.pipelines.dataset.verl.rows import passthrough
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.pin import pin_scorer
from rlprep.pipelines.own_scorers.recorded import recorded
from rlprep.pipelines.own_scorers.trial import check_loads
from rlprep.pipelines.read.repos.published import Published
from rlprep.pipelines.source import Source
from rlprep.pipelines.sources import find_source
from rlprep.pipelines.store.release import Release, open_release
from rlprep.schemas.curation import Curation
from rlprep.schemas.dataset_ref import BuiltInSource, RecipeFile, StoredRelease
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Input, OwnScorer
from rlprep_verl.registry import is_path


def open_dataset(data: DatasetSpec, name: str | None, store: str | None, scratch: Path) -> Member:
    """Pin one dataset. `name` is for data without a name, and `store` is where releases are."""
    if isinstance(ref := data.ref, RecipeFile):
        return open_dataset(*_from_recipe(ref.path, data), store, scratch)
    # From here on the scorer is only a name, so no row and no worker sees its path.
    own = pin_scorer(data.scorer) if data.scorer and is_path(data.scorer) else None
    check_loads([own] if own else [])
    named = data.model_copy(update={"scorer": own.name}) if own else data
    member = _open(named, name, store, scratch)
    if (scorer := member.source.scorer) and kind_for(scorer).is_own:
        own = (own or OwnScorer(name=scorer)).model_copy(update={"score_range": data.score_range})
    elif data.score_range:
        raise UsageError("'score_range' is for a scorer of your own. Name one with 'scorer'.")
    return replace(member, own_scorer=own, filters=filters_for(member, scratch))


def _open(data: DatasetSpec, name: str | None, store: str | None, scratch: Path) -> Member:
    if isinstance(ref := data.ref, StoredRelease):
        return _release_member(open_release(store, str(data.dataset)), data, scratch)
    if isinstance(ref, BuiltInSource):
        try:
            find_source(ref.name)
        except UsageError as no_source:
            try:
                release = open_release(store, str(data.dataset))
            except (DataError, UsageError):
                raise UsageError(f"{no_source} The store has no such release either.") from None
            return _release_member(release, data, scratch)
    source = define(data, name)
    check_splits(source, data.split)
    return open_member(source, data, scratch)


def _from_recipe(path: Path, data: DatasetSpec) -> tuple[DatasetSpec, str | None]:
    keys = set(DatasetSpec.model_fields) - {"dataset"}
    recipe = load_recipe(path, data.model_dump(include=keys, exclude_unset=True))
    if steps := recipe.given("mix", *Curation.model_fields):
        raise UsageError(
            f"{path} has the key {steps[0]!r}, which takes a build of its own. Build it, and name "
            "its release here, as NAME@latest."
        )
    if isinstance(recipe.ref, RecipeFile):
        raise UsageError(f"{path} only names another recipe. Name that one here.")
    return dataset_of(recipe), recipe.name


def _release_member(release: Release, data: DatasetSpec, scratch: Path) -> Member:
    if keys := data.given("from_", "revision", "config", "sample", "instruction"):
        raise UsageError(f"{keys[0]!r} doesn't apply to the release {data.dataset}.")
    if data.answer_format and not data.system:
        raise UsageError(
            f"'answer_format' can't reword the prompts of the release {data.dataset}. Leave it "
            "out, or give a 'system' message that asks for that format."
        )
    manifest = release.manifest
    source = Source(
        name=manifest.name,
        splits={name: split.role for name, split in manifest.splits.items()},
        transform=passthrough,
        system=data.system,
        scorer=data.scorer,
        answer_format=data.answer_format,
        data_source=data.data_source,
        ability=data.ability,
    )
    pinned = Input(
        dataset=manifest.name, config="default", kind="release", commit=manifest.version, files=()
    )
    files = {
        name: [shard.name for shard in split.shards] for name, split in manifest.splits.items()
    }
    member = member_of(source, data, InputListing(Published(release, scratch), pinned, files))
    scorers = () if data.scorer else tuple(recorded(release))
    return replace(member, upstream=manifest.inputs, recorded_scorers=scorers)
