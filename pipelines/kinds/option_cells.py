"""Reads a choice's options from a cell, in whichever form the file holds them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from rlprep.pipelines.kinds.option_labels import (
    are_out_of_order,
    is_run,
    place_named,
    split_options,
    split_question,
    unlabelled,
)
from rlprep.pipelines.read.formats.values import as_text, conformed, spelled
from rlprep.pipelines.source import ANY

_KEY = re.compile(r"(?i)(?:(?:option|choice|answer|ending|op)[ _-]?)?\(?([a-z]|[0-9]{1,2})[).:]?")
_LABEL_FIELDS = ("label", "labels", "key", "letter", "id")
_TEXT_FIELDS = ("text", "texts", "value", "content", "option")
_SPELLED_LIST = pl.List(ANY)


class Options(NamedTuple):
    texts: list[str | None] | None = None
    """Without their labels. An empty option before the last is None, which keeps the letters."""
    first: str | None = None
    """The first option's label in the file, if it had one."""
    fault: str | None = None
    question: str | None = None
    """What is left of a question from which the options were taken."""


def options_in(cell: object, name: str) -> Options:
    """The options that a column's cell holds. `name` is the column's, for a fault."""
    try:
        return _read(cell, name)
    except ValueError as error:
        return Options(fault=str(error))


def options_ending(question: str | None, known: Options | None = None) -> Options:
    """Take the options off a question's end. `known` are those that a column gives as well."""
    try:
        found = split_question(question or "")
    except ValueError as error:
        return Options(fault=f"options_in_question: {error}", question=question)
    if found is None:
        fault = "options_in_question: the question doesn't end in options labelled A, B, C"
        return (known or Options(fault=fault))._replace(question=question)
    stem, (texts, first) = found
    if known is None:
        return Options([*texts], first, question=stem or None)
    if known.fault or _words(known.texts or ()) == _words(texts):
        return known._replace(question=stem or None)
    fault = "options_in_question: the question's options differ from those of the key 'options'"
    return known._replace(fault=fault, question=question)


def _words(texts: Iterable[str | None]) -> list[list[str]]:
    return [(text or "").split() for text in texts]


def _read(cell: object, name: str) -> Options:
    if isinstance(cell, str):
        return _from_text(cell.strip().replace("\r\n", "\n"), name)
    if isinstance(cell, list | tuple):
        if not any(isinstance(item, dict) for item in cell):
            return _from_list(cell, name)
        return _from_pairs([pair for item in cell for pair in _pairs_of(item, name)], name)
    if isinstance(cell, Mapping):
        labels, texts = _field(cell, _LABEL_FIELDS), _field(cell, _TEXT_FIELDS)
        if not isinstance(texts, list):
            return _from_pairs(list(cell.items()), name)
        if labels is None:
            return _from_list(texts, name)
        if not isinstance(labels, list) or len(labels) != len(texts):
            raise ValueError(f"{name!r} doesn't have one label for each text")
        return _from_pairs(list(zip(labels, texts, strict=True)), name)
    if cell is None:
        return Options()
    raise ValueError(f"{name!r} is not a list")


def _from_text(text: str, name: str) -> Options:
    if not text:
        return Options()
    if text[0] in "[{(" and (value := _spelled(text, name)) is not None:
        return _read(value, name)
    try:
        found = split_options(text)
    except ValueError as error:
        raise ValueError(f"{name!r}: {error}") from None
    if found:
        return Options([*found.texts], found.first)
    other = "" if text[0] == "[" else ", nor a text with options labelled A, B, C in order"
    raise ValueError(f"{name!r} is not a list{other}")


def _spelled(text: str, name: str) -> object:
    """The list or object that a text spells as JSON or as Python prints it, or else None."""
    try:
        items = conformed(f"[{text}]", name, _SPELLED_LIST)
        value = spelled.decode(items[0] or "null") if len(items) == 1 else None
    except ValueError:
        return None
    return value if isinstance(value, list | dict) else None


def _field(item: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    """The value of the first of these fields that the object has, whatever its case."""
    fields = {str(key).casefold(): value for key, value in item.items()}
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _pairs_of(item: object, name: str) -> list[tuple[object, object]]:
    """The label and text of `{"label": "A", "text": "oak"}` or of `{"A": "oak"}`."""
    if not isinstance(item, Mapping):
        raise ValueError(f"{name!r} mixes objects with other values")
    if any(str(key).casefold() in _TEXT_FIELDS for key in item):
        return [(_field(item, _LABEL_FIELDS), _field(item, _TEXT_FIELDS))]
    return [(key, text) for key, text in item.items() if text is not None]


def _from_pairs(pairs: list[tuple[Any, Any]], name: str) -> Options:
    if all(key is None for key, _ in pairs):
        return _from_list([text for _, text in pairs], name)
    named = []
    for key, text in pairs:
        if match := _KEY.fullmatch(unicodedata.normalize("NFKC", str(key)).strip()):
            named.append((match[1], text))
        elif text is not None:
            raise ValueError(f"{name!r} has the key {str(key)[:40]!r}, which is no option's label")
    named.sort(key=lambda pair: place_named(pair[0]))
    # A struct has every row's keys, so the first and the last may be absent from this row.
    while named and named[-1][1] is None:
        named.pop()
    if named and named[0] == ("0", None):
        named.pop(0)
    if not named:
        return Options()
    if not is_run(labels := [label for label, _ in named]):
        listed = ", ".join(labels[:30])
        raise ValueError(f"{name!r} has the labels {listed}, which don't run in order from A or 1")
    return _from_list([text for _, text in named], name)._replace(first=labels[0])


def _from_list(items: Iterable[object], name: str) -> Options:
    texts = [((i if type(i) is str else as_text(i, name)) or "").strip() for i in items]
    while texts and not texts[-1]:
        texts.pop()
    if not all(texts):
        return Options([text or None for text in texts])
    bare, first = unlabelled(texts)
    if first is None and are_out_of_order(texts):
        return Options([*texts], fault=f"{name!r} has labels that don't run in order from A")
    return Options([*bare], first)
