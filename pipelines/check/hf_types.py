"""Column types as `datasets` sees them, and its rules for concatenating files.

They follow `Features.from_arrow_schema` and `concatenate_datasets`. A test compares the two.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import pyarrow as pa

from rlprep.pipelines.errors import DataError

NULL, JSON, IMAGE = "null", "Json", "Image"
TEXTS = ("string", "large_string", "string_view")


@dataclass(frozen=True)
class ListOf:
    kind: str
    item: "Feature"


@dataclass(frozen=True)
class Unloadable:
    arrow_type: str


Feature: TypeAlias = str | ListOf | Unloadable | dict[str, "Feature"]
Features: TypeAlias = dict[str, Feature]


def features_of(schema: pa.Schema) -> Features:
    try:
        info = json.loads((schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {})
        declared = info.get("features")
    except (ValueError, AttributeError):
        raise DataError("its Hugging Face metadata is not a JSON object") from None
    return {field.name: _feature(field.type, at(declared, field.name)) for field in schema}


def _feature(arrow: Any, declared: object) -> Feature:
    """`declared` is Hugging Face's metadata. It counts only if the Arrow type still matches it."""
    kind = at(declared, "_type")
    if pa.types.is_struct(arrow):
        if kind in (IMAGE, "Audio", "Video") and arrow.names == ["bytes", "path"]:
            return str(kind)
        return {field.name: _feature(field.type, at(declared, field.name)) for field in arrow}
    if isinstance(arrow, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        if pa.types.is_map(arrow):
            return Unloadable("map")
        # Before datasets 4, a list was declared as a JSON list of its one item.
        item = declared[0] if isinstance(declared, list) and declared else None
        size = f"[{arrow.list_size}]" if isinstance(arrow, pa.FixedSizeListType) else ""
        name = "large_list" if pa.types.is_large_list(arrow) else f"list{size}"
        return ListOf(name, _feature(arrow.value_type, item or at(declared, "feature")))
    if isinstance(arrow, pa.JsonType):
        return JSON
    if pa.types.is_dictionary(arrow):
        return _feature(arrow.value_type, None)
    if pa.types.is_nested(arrow) or isinstance(arrow, pa.BaseExtensionType):
        return Unloadable(str(arrow))
    if kind == "ClassLabel" and arrow == pa.int64():
        return f"ClassLabel({at(declared, 'names')})"
    return str(arrow)


def at(feature: Any, *path: str) -> Feature | None:
    """Follow a path of field names. The result is None if one of them is missing."""
    for name in path:
        feature = feature.get(name) if isinstance(feature, dict) else None
    return cast(Feature | None, feature)


def leaves(feature: Feature, path: str = "") -> Iterator[tuple[str, Feature]]:
    if isinstance(feature, dict):
        for name, field in feature.items():
            yield from leaves(field, f"{path}.{name}" if path else name)
    elif isinstance(feature, ListOf):
        yield from leaves(feature.item, path)
    else:
        yield path, feature


def clashes(ours: Feature, theirs: Feature, path: str = "") -> Iterator[tuple[str, str, str]]:
    """Yield each column whose type in a later file can't join its earlier type, with both types.

    A struct may lack fields, unless it is inside a list.
    """
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in filter(theirs.__contains__, ours):
            yield from clashes(ours[name], theirs[name], f"{path}.{name}" if path else name)
        return
    # A column of only nulls takes the other file's type, unless a struct comes after the nulls.
    adapts = _is_null(ours) or (_is_null(theirs) and not isinstance(ours, dict))
    if ours != theirs and not adapts:
        yield path, type_name(ours), type_name(theirs)


def _is_null(feature: Feature) -> bool:
    return _is_null(feature.item) if isinstance(feature, ListOf) else feature == NULL


def type_name(feature: Feature) -> str:
    if isinstance(feature, dict):
        return f"struct<{', '.join(f'{k}: {type_name(v)}' for k, v in feature.items())}>"
    if isinstance(feature, ListOf):
        return f"{feature.kind}<{type_name(feature.item)}>"
    return feature if isinstance(feature, str) else feature.arrow_type


def decoded(value: Any, feature: Feature) -> Any:
    """Parse every part of a value that has Arrow's JSON type, as verl's loader does."""
    if value is None:
        return None
    if isinstance(feature, dict):
        return {name: decoded(value[name], field) for name, field in feature.items()}
    if isinstance(feature, ListOf):
        return [decoded(item, feature.item) for item in value]
    return json.loads(value) if feature == JSON else value
