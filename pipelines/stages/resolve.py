"""Resolve: pin the inputs, and see whether the store already holds their result."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from rlprep.pipelines.curate import steps_for
from rlprep.pipelines.curate.example_copies import ExampleCopies
from rlprep.pipelines.curate.step import Step, StepContext
from rlprep.pipelines.dataset.define import define
from rlprep.pipelines.dataset.filters.where_rates import with_rates_in_where
from rlprep.pipelines.dataset.holdout import shares
from rlprep.pipelines.dataset.member import Member, check_splits, label_of, own_scorers
from rlprep.pipelines.dataset.mix_member import open_mix_member
from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds import is_installed
from rlprep.pipelines.source import Source
from rlprep.pipelines.stages.fingerprint import fingerprint
from rlprep.pipelines.store.build_records import built
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.objects import open_objects
from rlprep.schemas.dataset_ref import RecipeFile, StoredRelease
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Findings, Input, Manifest, Role
from rlprep.schemas.names import release_name
from rlprep.schemas.recipe import Recipe

_MIX_SPLIT = "train"
# These keys change no row, or reach the fingerprint through the pinned input.
_NOT_HASHED = {
    "max_changed",
    "from_",
    "revision",
    "store",
    "name",
    "promote",
    "schedule",
    "timezone",
    "dataset",
}
# These keys act on training rows alone.
_CURATING = (
    *("decontaminate", "near_dedup", "max_prompt_tokens", "rollouts"),
    *("test_share", "validation_share", "limit", "run_solutions"),
)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    members: tuple[Member, ...]
    """There is exactly one, unless the recipe is a mix."""
    steps: tuple[Step, ...]
    history: ReleaseHistory
    resolved_at: datetime
    fingerprint: str
    built_before: tuple[Manifest, Findings] | None

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(dict.fromkeys(i for m in self.members for i in (m.input, *m.upstream)))

    @property
    def warnings(self) -> tuple[str, ...]:
        scorers = {
            m.own_scorer.name for m in self.members if m.own_scorer and not m.own_scorer.file
        }
        return (
            *(warning for member in self.members for warning in member.warnings),
            *filter(None, [_nothing_to_curate(self.recipe, self.members)]),
            *(
                f"The scorer {scorer!r} is not installed here. It must be, where verl runs."
                for scorer in sorted(scorers)
                if not is_installed(scorer)
            ),
        )

    @property
    def role_marks(self) -> tuple[str, ...]:
        return tuple(mark for member in self.members for mark in member.role_marks)

    @property
    def roles(self) -> dict[str, Role]:
        """The role of each split to publish, with the training splits first."""
        roles = {
            destination(self.recipe, member, split): role
            for member in self.members
            for split, role in member.source.splits.items()
            if split in member.splits
        }
        for member in self.members:
            roles |= dict.fromkeys(shares(member.data), "evaluation")
        return dict(sorted(roles.items(), key=lambda item: item[1] != "training"))


def destination(recipe: Recipe, member: Member, split: str) -> str:
    """Where a member's split is published. A mix has one training split."""
    return _MIX_SPLIT if recipe.mix and member.role(split) == "training" else split


def resolve(recipe: Recipe, scratch: Path) -> Plan:
    history = ReleaseHistory(open_objects(recipe.store), target(recipe)[1])
    resolved_at = datetime.now(UTC)
    members = open_members(recipe, scratch)
    _check_roles(recipe, members)
    steps = steps_for(context := StepContext(recipe, members, scratch))
    if example_copies := ExampleCopies.beside(steps, context):
        steps = (example_copies, *steps)
    digest = fingerprint(
        [
            recipe.model_dump(mode="json", exclude=_NOT_HASHED),
            [_pinned(member) for member in members],
            {s.name: pins.model_dump(mode="json") for s in steps if (pins := s.inputs())},
            *(scorer.model_dump(mode="json") for scorer in own_scorers(members)),
        ]
    )
    # A user's code may depend on anything, so only its rows can show that nothing changed.
    runs_own_code = any(member.runs_own_code for member in members)
    built_before = None if runs_own_code else built(history, digest)
    if not built_before:
        history.objects.check_writable(history.name)
    return Plan(recipe, members, steps, history, resolved_at, digest, built_before)


def open_members(recipe: Recipe, scratch: Path) -> tuple[Member, ...]:
    members = [open_mix_member(recipe, entry, scratch) for entry in recipe.mix or ()]
    members = members or [open_dataset(recipe, recipe.name, recipe.store, scratch)]
    return tuple(with_rates_in_where(each, has_rollouts=bool(recipe.rollouts)) for each in members)


def _nothing_to_curate(recipe: Recipe, members: tuple[Member, ...]) -> str | None:
    has_training = any(m.role(split) == "training" for m in members for split in m.splits)
    if has_training or not (keys := recipe.given(*_CURATING)):
        return None
    names = list(dict.fromkeys(split for m in members for split in m.splits)) or ["NAME"]
    return (
        f"{keys[0]!r} acts on training rows, but no split to publish is for training: "
        f"{', '.join(names)}. Name one with `roles: {{{names[0]}: training}}`, or leave out "
        f"{keys[0]!r}."
    )


def _check_roles(recipe: Recipe, members: tuple[Member, ...]) -> None:
    splits = [(split, member.role(split)) for member in members for split in member.splits]
    # Where every role is known, as in a benchmark, nothing was guessed and a warning is enough.
    is_guessed = any(member.guessed_roles for member in members)
    if is_guessed and (message := _nothing_to_curate(recipe, members)):
        raise UsageError(message)
    if recipe.mix and (_MIX_SPLIT, "evaluation") in splits:
        raise UsageError(
            f"A mix publishes its training rows as {_MIX_SPLIT!r}, so a member's split of that "
            "name can't be for evaluation. Change its 'roles', or leave it out with 'split'."
        )


def target(recipe: Recipe) -> tuple[Source | None, str]:
    """The recipe's source, if it has just one, and the release's name. No service is contacted."""
    if recipe.mix or isinstance(recipe.ref, StoredRelease | RecipeFile):
        if not recipe.name:
            raise UsageError("The key 'name' is missing. Give one as OWNER/NAME.")
        return None, recipe.name
    source = define(recipe, recipe.name)
    check_splits(source, recipe.split)
    default = label_of(source, recipe) + (".sample" if recipe.sample else "")
    try:
        return source, recipe.name or release_name(default)
    except ValueError as error:
        raise UsageError(f"{error}. Check --config, or choose a name with --name.") from None


def _pinned(member: Member) -> JsonValue:
    keys = member.data.model_dump(mode="json", include=set(DatasetSpec.model_fields) - _NOT_HASHED)
    card = {path: options.model_dump(mode="json") for path, options in member.card_options.items()}
    pins = [row_filter.pinned() for row_filter in member.filters]
    return [member.source.name, keys, member.input.model_dump(mode="json"), {**card}, pins]
