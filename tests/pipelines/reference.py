"""The stored hashes in plain Python, sharing no code and no library with the build."""

import hashlib
import json
import re
import struct
import unicodedata

import xxhash

# Unicode's White_Space. Python's own `\s` also takes in ASCII's four separators.
SPACE = r"[^\S\x1c-\x1f]+"


def without_whitespace(text: str) -> str:
    text = re.sub(rf"(?<=_[0-9]){SPACE}", "", unicodedata.normalize("NFC", text))
    return re.sub(SPACE, "", re.sub(rf"(?<=[0-9]){SPACE}(?=[0-9])", "\x1c", text))


def row_id(question: str, answer: str, options: tuple[str, ...] = ()) -> str:
    """`answer` is in canonical form already. For a choice, it is the right option's text."""
    problem = "\x1f".join(map(without_whitespace, (question, *options)))
    return xxhash.xxh3_128_hexdigest(f"{problem}\x1e{without_whitespace(answer)}".encode())


def digest(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return xxhash.xxh3_64_intdigest(b"".join(struct.pack("<Q", digest(v)) for v in value))
    return xxhash.xxh3_64_intdigest(str(value).encode())


def version(splits: dict[str, tuple[list[dict], dict[str, list[int]]]]) -> str:
    """From each split's published rows, and the numbers of its rejected rows by reason."""
    stream = b""
    for split, (rows, rejected) in sorted(splits.items()):
        counts = {reason: len(numbers) for reason, numbers in rejected.items()}
        stream += json.dumps([split, len(rows), counts]).encode()
        for row in rows:
            unstamped = row | {"extra_info": row["extra_info"] | {"dataset_version": ""}}
            stream += struct.pack("<Q", digest(unstamped))
        for numbers in rejected.values():
            stream += struct.pack(f"<{len(numbers)}q", *numbers)
    return hashlib.sha256(stream).hexdigest()[:12]
