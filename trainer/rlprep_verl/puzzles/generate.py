"""Generates puzzles, as a program: only a new process can be given a fixed PYTHONHASHSEED.

Its arguments are a file to write, the puzzles, the seed, and the number of rows for each split.
"""

import hashlib
import json
import random
import sys
from collections.abc import Iterator
from datetime import date
from itertools import chain, count, islice, zip_longest
from pathlib import Path

from reasoning_gym.arithmetic import time_intervals
from reasoning_gym.cognition import figlet_fonts
from reasoning_gym.factory import DATASETS, create_dataset

from rlprep_verl.grade import ScorerError
from rlprep_verl.puzzles.checks import verdict
from rlprep_verl.puzzles.entry import VERSION_KEY, entry_of, fault_of
from rlprep_verl.puzzles.guards import REFUSED, VERSION, Entry

_TEST_ONE_IN = 4
_MAX_MISSES = 200
_BLOCK = 10_000


class _FixedDate(date):
    @classmethod
    def today(cls) -> "_FixedDate":
        return cls(2025, 1, 1)


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6], "big")


def _draws(name: str, key: str) -> Iterator[Entry | None]:
    """The package adds a row's number to the seed, so seeds 1 and 2 would share their rows."""
    for block in count():
        seed = _hashed(f"{name} {key} {block}") % 2**31  # NumPy takes no seed over 32 bits.
        dataset = create_dataset(name, seed=seed, size=_BLOCK)
        for index in range(_BLOCK):
            random.seed(seed + index)  # One generator draws from the global stream.
            try:
                yield json.loads(json.dumps(dataset[index], allow_nan=False))
            except Exception:  # Some generators give up on some seeds.
                yield None


def _is_sound(drawn: Entry) -> bool:
    try:
        entry = entry_of(drawn)
    except ScorerError:
        return False
    return not fault_of(entry, lambda answer: verdict(answer, entry) is True)


def _entries(name: str, split: str, seed: int) -> Iterator[Entry]:
    """Distinct, sound entries, until none is found. A question alone decides its split."""
    seen, misses, is_test = set(), 0, split == "test"
    for entry in _draws(name, split if is_test else str(seed)):
        if (misses := misses + 1) > _MAX_MISSES:
            return
        if not entry or (digest := _hashed(entry["question"])) in seen:
            continue
        if (digest % _TEST_ONE_IN == 0) == is_test and _is_sound(entry):
            seen.add(digest)
            misses = 0
            entry["metadata"][VERSION_KEY] = VERSION
            yield entry


def _named(word: str) -> list[str]:
    if word in REFUSED:
        sys.exit(f"The puzzle {word} can't be scored: {REFUSED[word]}. Choose another.")
    groups = {n: DATASETS[n][0].__module__.split(".")[1] for n in DATASETS if n not in REFUSED}
    if found := [name for name, group in groups.items() if word in (name, group, "all")]:
        return found
    sys.exit(
        f"reasoning-gym has no puzzle {word!r}. 'config' takes all, the groups "
        f"{', '.join(sorted(set(groups.values())))}, and the puzzles {', '.join(sorted(groups))}."
    )


def main(path: str, words: list[str], seed: int, sizes: dict[str, int]) -> None:
    # The rows must depend neither on the day nor on the order in which a disk lists files.
    time_intervals.date = _FixedDate
    figlet_fonts.OK_FONTS.sort()
    names = sorted({name for word in words for name in _named(word)})
    with Path(path).open("w", encoding="ascii") as file:
        for split, size in sizes.items():
            # The puzzles take turns, in an order that favours none when there are few rows.
            order = sorted(names, key=_hashed)
            rounds = zip_longest(*(_entries(name, split, seed) for name in order))
            for entry in islice(filter(None, chain.from_iterable(rounds)), size):
                file.write(json.dumps([split, entry]) + "\n")


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
