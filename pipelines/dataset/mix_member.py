"""Opens a member of a mix, with the keys that the mix gives to all its members."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rlprep.pipelines.dataset.filters.edits import Edits, edits_filter
from rlprep.pipelines.dataset.filters.where_sql import both
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.dataset.recipe_file import load_recipe
from rlprep.schemas.dataset_ref import RecipeFile, StoredRelease
from rlprep.schemas.recipe import SHARED_WITH_MEMBERS, MixMember, Recipe
from rlprep.schemas.shaping import Shaping


def open_mix_member(mix: Recipe, entry: MixMember, scratch: Path) -> Member:
    """Where both have a key, both filters apply. Of other keys, the member's own wins."""
    shared = {key: getattr(mix, key) for key in mix.given(*SHARED_WITH_MEMBERS)}
    recipe = load_recipe(entry.ref.path) if isinstance(entry.ref, RecipeFile) else None
    own = _own_keys(entry, recipe)
    keys = {key: value for key, value in shared.items() if key not in own}
    if isinstance((recipe or entry).ref, StoredRelease):
        keys = {key: value for key, value in keys.items() if key not in ("sample", "instruction")}
    elif not (recipe or entry).dataset:
        keys.pop("sample", None)  # Only a source has sample rows.
    if mix.where:
        keys["where"] = both(own["where"], mix.where) if own.get("where") else mix.where
    if mix.drop:
        keys["drop"] = tuple(dict.fromkeys((*own.get("drop", ()), *mix.drop)))
    if mix.edits and not own.get("edits"):
        keys["edits"] = mix.edits
    member = open_dataset(entry.model_copy(update=keys), entry.name, mix.store, scratch)
    filters = list(member.filters)
    if mix.edits and mix.edits != member.data.edits:
        as_mix = replace(member, data=member.data.model_copy(update={"edits": mix.edits}))
        after_own = 1 + next(n for n, each in enumerate(filters) if isinstance(each, Edits))
        filters[after_own:after_own] = filter(None, [edits_filter(as_mix, scratch)])
    warnings = tuple(
        f"{member.label} has its own {key!r}, so the mix's doesn't apply to it."
        for key in ("examples", "validation_share")
        if key in shared and own.get(key, shared[key]) != shared[key]
    )
    data = member.data.in_mix(mix.seed)
    return replace(member, data=data, filters=(*filters,), warnings=member.warnings + warnings)


def _own_keys(entry: MixMember, recipe: Recipe | None) -> dict[str, Any]:
    """The keys that the member sets, and the shaping keys of the recipe that it names."""
    own = {key: getattr(entry, key) for key in entry.model_fields_set}
    if recipe is None:
        return own
    return {key: getattr(recipe, key) for key in recipe.given(*Shaping.model_fields)} | own
