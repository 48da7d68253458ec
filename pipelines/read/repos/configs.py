"""Gives a dataset card's licence and configs, and turns a config's options into ours."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.repos.question import CARD_YAML, README, CardOptions

# These options of `datasets` change which rows or cells a file has, and our readers lack them.
_CSV_ONLY_THERE = (
    *("quotechar", "escapechar", "doublequote", "lineterminator", "dialect", "comment"),
    *("nrows", "skipfooter", "thousands", "decimal", "converters", "true_values", "false_values"),
)
_NO_QUOTING = 3
_LINE_END = r"(?:\r\n?|\n)"
_FRONT_MATTER = re.compile(rf"\s*---{_LINE_END}(.*?){_LINE_END}---[ \t]*(?:\r?\n|$)", re.DOTALL)


class _Config(BaseModel, extra="allow", coerce_numbers_to_str=True):
    config_name: str = "default"
    data_dir: str | None = None


class _Header(BaseModel):
    license: Any = None
    configs: list[_Config] | None = None


@dataclass(frozen=True)
class Card:
    license: str | None
    configs: dict[str, dict[str, Any]]


def parse_card(texts: Mapping[str, str], label: str) -> Card:
    stated: dict[str, Any] = {}
    for name, text in texts.items():
        block = _FRONT_MATTER.match(text)
        try:
            header = yaml.safe_load(text if name == CARD_YAML else block[1] if block else "")
            keys = _Header.model_validate(header or {}).model_dump()
            stated |= {key: value for key, value in keys.items() if value is not None}
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise unreadable(label, error, name) from error
    licenses = stated.get("license")
    names = licenses if isinstance(licenses, list) else [licenses]
    return Card(
        ", ".join(str(name) for name in names if name) or None,
        {each.pop("config_name"): each for each in stated.get("configs", [])},
    )


def unreadable(label: str, error: Exception, name: str = README) -> DataError:
    cause = first_line(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][:3])) or 'the header'}: {first['msg']}"
    return DataError(
        f"The dataset card of {label} ({name}) can't be read: {cause.rstrip('.')}. "
        "Mend it in a local copy, or give 'from' the files of each split."
    )


def card_options(params: Mapping[str, Any], builder: str, label: str) -> CardOptions:
    """The options of a config that apply to the files of one of `datasets`' builders."""
    try:
        if builder == "parquet" and params.get("filters"):
            raise _not_applied("filters", label)
        if builder not in ("csv", "json"):
            return CardOptions()
        # A byte order mark must still be dropped, as it is when no encoding is given.
        encoding = params.get("encoding")
        encoding = encoding if encoding and codecs.lookup(encoding).name != "utf-8" else None
        if builder == "json":
            return CardOptions(field=params.get("field"), encoding=encoding)
        return _csv_options(params, encoding, label)
    except (LookupError, TypeError, ValueError) as error:
        raise unreadable(label, error) from error


def _csv_options(params: Mapping[str, Any], encoding: str | None, label: str) -> CardOptions:
    from datasets.packaged_modules.csv.csv import CsvConfig  # Slow to import.

    known = {field.name for field in fields(CsvConfig)} - {"name", "data_files", "version"}
    config, usual = CsvConfig(**{k: v for k, v in params.items() if k in known}), CsvConfig()
    separator = config.sep.replace("\\t", "\t") if params.keys() & {"sep", "delimiter"} else None
    header, skipped = config.header, config.skiprows or 0
    lacking = {key: getattr(config, key) != getattr(usual, key) for key in _CSV_ONLY_THERE} | {
        "quoting": config.quoting == _NO_QUOTING,
        "sep": separator is not None and len(separator) != 1,
        "skiprows": not isinstance(skipped, int) or skipped < 0,
        "header": isinstance(header, list) or (header is None and not config.names),
    }
    if key := next((key for key, is_lacking in lacking.items() if is_lacking), None):
        raise _not_applied(key, label)
    if isinstance(header, int):  # The header's own row is skipped too, if names replace it.
        skipped += header + bool(config.names)
    return CardOptions(
        column_names=config.names or (), separator=separator, skip_rows=skipped, encoding=encoding
    )


def _not_applied(key: str, label: str) -> DataError:
    return DataError(
        f"The dataset card of {label} sets {key!r} in a way that rlprep can't apply. Load the "
        "dataset with `datasets`, and give 'from' what `to_parquet` writes. To read the files "
        "without the card, give 'from' those of each split."
    )
