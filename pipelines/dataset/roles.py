"""Gives each split its role: by `roles`, else by its source, else by the words of its name."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from rlprep.pipelines.dataset.pin import InputListing
from rlprep.pipelines.errors import UsageError, suggestion
from rlprep.pipelines.read.repos.names import stem_of
from rlprep.pipelines.source import Source
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Role
from rlprep.schemas.split_names import role_of, usual_splits


def roles_for(source: Source, data: DatasetSpec, found: Collection[str]) -> dict[str, Role]:
    """A split whose name doesn't tell is not trained on, and `role_warnings` says so."""
    roles = dict(source.splits) or {split: role_of(split) or "evaluation" for split in found}
    for split in data.roles:
        if split not in roles:
            raise UsageError(
                f"'roles' names the split {split!r}, which {source.name} doesn't have."
                f"{suggestion(split, roles)} It has: {', '.join(roles)}."
            )
    return roles | data.roles


def is_unknown(source: Source, data: DatasetSpec, split: str) -> bool:
    return not (split in data.roles or source.splits or role_of(split))


def role_marks(source: Source, published: Mapping[str, Role]) -> tuple[str, ...]:
    """The roles that a version must include, or the same rows in another role would share it.

    A version takes for granted what the source declares, or else that the splits with the letters
    `train` are for training. Stored versions were computed so.
    """
    return tuple(
        f"{split}={role}"
        for split, role in published.items()
        if role != source.splits.get(split, "training" if "train" in split else "evaluation")
    )


def role_warnings(
    source: Source, data: DatasetSpec, found: InputListing, read: Mapping[str, Role]
) -> Iterator[str]:
    """`source` is as it was declared, and `read` has the role of each split that is read."""
    for split, role in read.items():
        if split in data.roles:
            continue
        if is_unknown(source, data, split):
            yield (
                f"The name of the split {split!r} doesn't tell its role, so it is for evaluation, "
                f"and uncurated. Say which it is with `roles: {{{split}: training}}` or "
                f"`roles: {{{split}: evaluation}}`."
            )
        if role == "training" and found.is_unsorted:
            for name in (PurePosixPath(path).name for path in found.files[split]):
                if role_of(stem := stem_of(name)) == "evaluation":
                    yield (
                        f"{name} is published for training, as the split {split!r}, though its "
                        f"name says otherwise. Say which split it is, as in "
                        f"`from: {{{max(usual_splits(stem))}: {name}}}`."
                    )
