"""Named sets of built-in benchmarks. A source joins by what it declares, so there is no list."""

from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.kinds.short import ShortKind
from rlprep.pipelines.source import Source
from rlprep.pipelines.sources import all_sources

ALL = "all"


def ability_of(source: Source) -> str:
    return source.ability or kind_for(source.scorer).ability


def suite_of(source: Source) -> str | None:
    """The suite of a source's evaluation splits. Some are only in `all`, and some in none."""
    kind = kind_for(source.scorer)
    is_generated = source.maker is not None and source.maker.package is not None
    if "evaluation" not in source.splits.values() or kind.needs_reward_model or is_generated:
        return None
    if (ability := ability_of(source)) in ("math", "code"):
        return ability
    return "knowledge" if kind.has_options or isinstance(kind, ShortKind) else ALL


def suites() -> dict[str, list[str]]:
    """The names of each suite's members. Variants that read the same rows count once."""
    found: dict[str, list[str]] = {"math": [], "code": [], "knowledge": [], ALL: []}
    seen = set()
    # A variant's name is longer than that of its base source.
    for source in sorted(all_sources(), key=lambda source: source.name.casefold()):
        if (suite := suite_of(source)) and (source.repo, source.config) not in seen:
            seen.add((source.repo, source.config))
            for name in {suite, ALL}:
                found[name].append(source.name)
    return found
