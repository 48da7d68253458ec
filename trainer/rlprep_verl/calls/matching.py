"""Comparing the calls of a response with those of a ground truth."""

from typing import Any

from rlprep_verl.calls.reading import Call


def is_choice(expected: Any) -> bool:
    """Whether this is `{"any_of": [...]}`, which may also have the key `optional`."""
    return isinstance(expected, dict) and expected.keys() - {"optional"} == {"any_of"}


def is_optional(expected: Any) -> bool:
    """A null may be left out, since a column of structs adds the keys of other rows as nulls."""
    return expected is None or (is_choice(expected) and expected.get("optional") is True)


def fits(expected: Any, given: Any) -> bool:
    if is_choice(expected):
        return any(fits(option, given) for option in expected["any_of"])
    if isinstance(expected, dict):
        return (
            isinstance(given, dict)
            and given.keys() <= expected.keys()
            and all(
                fits(value, given[key]) if key in given else is_optional(value)
                for key, value in expected.items()
            )
        )
    if isinstance(expected, list):
        is_as_long = isinstance(given, list) and len(given) == len(expected)
        return is_as_long and all(map(fits, expected, given))
    return isinstance(expected, bool) == isinstance(given, bool) and bool(expected == given)


def all_fit(expected: list[Call], given: list[Call]) -> bool:
    """Whether the calls pair off. One call may fit several, so a pair can be undone for another."""
    if len(expected) != len(given):
        return False
    partners = [[i for i, call in enumerate(given) if fits(each, call)] for each in expected]
    taken_by: dict[int, int] = {}

    def pair(wanted: int, tried: set[int]) -> bool:
        for partner in sorted(partners[wanted], key=taken_by.__contains__):
            if partner not in tried:
                tried.add(partner)
                if partner not in taken_by or pair(taken_by[partner], tried):
                    taken_by[partner] = wanted
                    return True
        return False

    return all(pair(wanted, set()) for wanted in range(len(expected)))


def example(expected: Any) -> Any:
    """A value that fits: the first of each choice, and nothing that is optional."""
    if is_choice(expected):
        if not expected["any_of"]:
            raise ValueError("an `any_of` accepts no value")
        return example(expected["any_of"][0])
    if isinstance(expected, dict):
        return {key: example(value) for key, value in expected.items() if not is_optional(value)}
    return list(map(example, expected)) if isinstance(expected, list) else expected
