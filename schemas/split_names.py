"""What the name of a split or a file says about its use. Only whole words count."""

import re
from collections.abc import Collection

from rlprep.schemas.manifest import Role

SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}


def usual_splits(name: str) -> set[str]:
    """Which of train, validation and test a name speaks of, as `dev_2`, `testSet` or `devset`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    stems = {re.sub(r"(?:set|data)$", "", word.lower()) for word in words}
    return {split for split, synonyms in SPLIT_WORDS.items() if stems.intersection(synonyms)}


def role_of(name: str) -> Role | None:
    """None if the name has a word of neither role, or words of both."""
    splits = usual_splits(name)
    if "train" in splits:
        return "training" if len(splits) == 1 else None
    return "evaluation" if splits else None


def validating(held: Collection[str]) -> list[str]:
    """The evaluation splits to validate on. With a validation split, the test is held back."""
    # MMLU has both `validation` and `dev`, and its `dev` holds the few-shot examples.
    for names in ("validation", "valid"), SPLIT_WORDS["validation"]:
        if found := [name for name in held if name.lower() in names]:
            return found
    if any(usual_splits(name) == {"validation"} for name in held):
        return [name for name in held if usual_splits(name) != {"test"}]
    return list(held)
