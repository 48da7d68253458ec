"""Asks `datasets` for the files of each split, and refuses or reports what it would pass over."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from glob import has_magic
from pathlib import PurePosixPath
from typing import Any

from rlprep.pipelines.errors import DataError, suggestion
from rlprep.pipelines.read.formats.suffixes import FORMATS, suffix_of
from rlprep.pipelines.read.repos.configs import Card, card_options, parse_card, unreadable
from rlprep.pipelines.read.repos.listing import (
    builder_of,
    declared_patterns,
    files_by_name,
    inside,
    matches,
)
from rlprep.pipelines.read.repos.names import (
    abridged,
    data_files,
    is_bare_archive,
    is_note,
    stem_of,
    two_splits,
    whole_word,
)
from rlprep.pipelines.read.repos.question import Answer, CardOptions, Question
from rlprep.schemas.split_names import SPLIT_WORDS, usual_splits

Splits = dict[str, list[str]]

_SHARD = re.compile(r"(.*)-([0-9]+)-of-([0-9]+)")
_NUMBER_IN_NAME = re.compile(r"(?:-[0-9a-f]{16}|[0-9]+)(?=[^/]*$)")
_HIDDEN = re.compile(r"(?:^|/)(?:\.|__[^/]*/)")
_SPLIT_WORD = re.compile(
    "|".join(whole_word(word).pattern for words in SPLIT_WORDS.values() for word in words),
    re.IGNORECASE,
)


def resolve(question: Question, label: str) -> Answer:
    card = parse_card(question.card, label)
    if question.wanted.folders_are_configs:
        card.configs.clear()
    try:
        return _Resolver(question, card, label).answer()
    except (ValueError, TypeError, AttributeError, re.error) as error:
        if card.configs:  # `datasets` checks little of what a card holds before it uses it.
            raise unreadable(label, error) from error
        raise DataError(
            f"`datasets` can't tell the splits of {label}: {str(error).rstrip('.')}. "
            "Give 'from' the files of each split."
        ) from error


class _Resolver:
    def __init__(self, question: Question, card: Card, label: str) -> None:
        self._question, self._wanted, self._card = question, question.wanted, card
        self._label = label
        self._data = data_files(question.paths)
        self._patterns: list[str] = []
        self._warnings: list[str] = []

    def answer(self) -> Answer:
        wanted, configs = self._wanted, self._card.configs
        config = wanted.config or self._default_config()
        files: Splits = {}
        options: dict[str, CardOptions] = {}
        folder = "" if configs else self._folder_of(config)
        for part in (configs and wanted.joins) or [config]:
            params = self._params(part) if configs else {"data_dir": folder}
            for split, found in self._splits(params).items():
                if found and (split in wanted.splits or not wanted.splits):
                    paths = self._one_format(found)
                    files.setdefault(split, []).extend(paths)
                    own = card_options(params, _builder_for(paths[0], params), self._label)
                    options |= dict.fromkeys(paths, own) if own != CardOptions() else {}
        if skipped := self._skipped(files, folder):
            self._warnings.insert(
                0, f"Not read, for their split or format is unknown: {abridged(skipped)}."
            )
        return Answer(
            config=config,
            files=files,
            options=options,
            license=self._card.license,
            gaps=tuple(self._gaps(files)),
            warnings=tuple(self._warnings),
        )

    @property
    def _folders(self) -> list[str]:
        return sorted({path.partition("/")[0] for path in self._data if "/" in path})

    def _default_config(self) -> str:
        if configs := self._card.configs:
            # `datasets` refuses a card that has a config called `default` and marks another.
            marked = [name for name, params in configs.items() if params.get("default")]
            names, default = list(configs), marked[0] if marked else None
            default = default or ("default" if "default" in names else None)
        else:
            names = self._folders if self._wanted.folders_are_configs else []
            default = "default" if "default" in names or not names else None
        if default or len(names) == 1:
            return str(default or names[0])
        raise DataError(f"{self._label} has several configs. Choose one of: {', '.join(names)}.")

    def _params(self, config: str) -> Mapping[str, Any]:
        if config not in (configs := self._card.configs):
            raise DataError(
                f"{self._label} has no config {config!r}.{suggestion(config, configs)} "
                f"It has: {', '.join(configs)}."
            )
        return dict(configs[config])

    def _folder_of(self, config: str) -> str:
        """Without a card, a folder that is named after the config is its `data_dir`."""
        if config in self._folders and not self._question.saved:
            return config
        if (self._wanted.is_named and config != "default") or self._wanted.folders_are_configs:
            hint = suggestion(config, self._folders)
            raise DataError(f"{self._label} has no config {config!r}.{hint}")
        return ""

    def _splits(self, params: Mapping[str, Any]) -> Splits:
        if params.get("data_files"):
            return self._declared(params)
        if self._question.saved and not params["data_dir"]:
            return self._question.saved
        return self._by_name(params["data_dir"] or "")

    def _declared(self, params: Mapping[str, Any]) -> Splits:
        folder, splits = params["data_dir"] or "", {}
        for split, patterns in declared_patterns(params["data_files"]).items():
            self._patterns += patterns
            found = {pattern: matches(self._data, folder, pattern) for pattern in patterns}
            # A file that the card names in full is data, even if it is called `manifest.json`.
            for pattern in found:
                path = inside(folder, pattern)
                if (is_note(path) or is_bare_archive(path)) and path in self._question.paths:
                    found[pattern] = [path]
            absent = [each for each, paths in found.items() if not (paths or has_magic(each))]
            if 0 < len(absent) < len(found):
                raise DataError(f"{self._label} lacks {absent[0]}, which its dataset card lists.")
            splits[split] = list(dict.fromkeys(path for paths in found.values() for path in paths))
        return splits

    def _by_name(self, folder: str) -> Splits:
        # `datasets` knows the words only in lower case, and would train on `Test.csv`.
        prefix = f"{inside(folder)}/".removeprefix("./")
        real: Splits = {}
        for path in self._data:
            if path.startswith(prefix) and not _HIDDEN.search(name := path.removeprefix(prefix)):
                real.setdefault(_SPLIT_WORD.sub(lambda w: w[0].lower(), name), []).append(path)
        if cut := next((name for name in real if re.match(r"partial-[^/]+/", name)), None):
            raise DataError(
                f"{self._label} holds only the start of the dataset, in "
                f"{prefix}{cut.partition('/')[0]}. Export it whole to parquet, and give that to "
                "--from."
            )
        names = files_by_name(real)
        # A source may declare names that `datasets` would merge with others, as `dev`, or miss.
        for split in sorted(set(self._wanted.splits) - {*SPLIT_WORDS, *names}, key=len):
            own = set(filter(whole_word(split).search, real))
            names = {other: held - own for other, held in names.items()} | {split: own}
        for name, count in Counter(name for held in names.values() for name in held).items():
            if count > 1:
                raise two_splits(self._label, real[name][0], [s for s in names if name in names[s]])
        splits = {s: sorted(path for n in held for path in real[n]) for s, held in names.items()}
        for split, found in splits.items():
            paths = self._one_format(found) if split in (self._wanted.splits or splits) else []
            if len({_NUMBER_IN_NAME.sub("", path) for path in paths}) > 1 or self._is_aside(paths):
                self._warnings.append(
                    f"Going by their names, split {split!r} is made of {abridged(paths)}."
                )
        return splits

    def _is_aside(self, paths: list[str]) -> bool:
        """Whether files that stand for a source's config lie in what may be another's folder."""
        config = self._wanted.config
        tops = {path.partition("/")[0] for path in paths if "/" in path} - {"data", config}
        is_asked = config not in (None, "default") and not self._card.configs
        return is_asked and not all(map(usual_splits, tops))

    def _one_format(self, paths: list[str]) -> list[str]:
        """Keep the format that `datasets` picks, and one copy of a file that is there twice."""
        best: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: (_preference(path), len(path))):
            best.setdefault(stem_of(path), path)
        single = [path for path in paths if best[stem_of(path)] == path]
        builder = _builder(single)
        kept = [path for path in single if _builder([path]) == builder]
        stems = {PurePosixPath(stem_of(path)).name for path in kept}
        for path in single:
            name = PurePosixPath(stem_of(path)).name
            if name not in stems and usual_splits(name):
                raise DataError(
                    f"{self._label} has one split in two formats, {kept[0]} and {path}, which may "
                    "or may not hold the same rows. Give --from a copy with one format."
                )
        return kept

    def _skipped(self, files: Splits, folder: str) -> list[str]:
        """The files that look like data, and that no split of this config or another one has."""
        taken = [path for paths in files.values() for path in paths]
        stems, parents = set(map(stem_of, taken)), {PurePosixPath(path).parent for path in taken}
        skipped = {
            path
            for path in self._question.paths
            if PurePosixPath(path).is_relative_to(folder)
            and (PurePosixPath(path).parent in parents or not self._card.configs)
            and not (stem_of(path) in stems or is_note(path) or _HIDDEN.search(path))
            and (usual_splits(path) or not is_bare_archive(path))
        }
        for params in self._card.configs.values():
            if skipped and params.get("data_files"):
                try:
                    for patterns in declared_patterns(params["data_files"]).values():
                        for pattern in patterns:
                            found = matches(self._data, params["data_dir"] or "", pattern)
                            # What this config matched in another format is still to be named.
                            skipped -= set() if set(found) & set(taken) else set(found)
                except (ValueError, TypeError, AttributeError):
                    continue  # A fault in another config doesn't concern this build.
        return sorted(skipped)

    def _gaps(self, files: Splits) -> Iterator[str]:
        """Names such as `train-00001-of-00003` show that files are absent, unless a card picks."""
        present = Counter(
            (m[1], m[3]) for m in map(_SHARD.match, set(map(stem_of, self._data))) if m
        )
        shards = (m for paths in files.values() for m in map(_SHARD.match, paths) if m)
        for stem, total in dict.fromkeys(
            (m[1], m[3]) for m in shards if not any(f"-{m[2]}" in p for p in self._patterns)
        ):
            if (count := present[stem, total]) < int(total):
                yield f"only {count} of the {int(total)} files {stem}-*-of-{total}"


def _preference(path: str) -> int:
    return len(FORMATS) if is_bare_archive(path) else FORMATS.index(suffix_of(path))


def _builder_for(path: str, params: Mapping[str, Any]) -> str:
    """The name of an archive may not tell its format, and then the card's options do."""
    if not is_bare_archive(path):
        return _builder([path])
    return "json" if "field" in params else "parquet" if "filters" in params else "csv"


def _builder(paths: list[str]) -> str:
    return builder_of([suffix_of(path) for path in paths])
