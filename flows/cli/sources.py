from rlprep.flows.cli.options import JsonOption
from rlprep.flows.terminal import say, say_json, say_table
from rlprep.pipelines.dataset.suites import ability_of, suite_of, suites
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.source import Source
from rlprep.pipelines.sources import all_sources
from rlprep_verl.stock import stock_verl_scores


def sources(*, json: JsonOption = False) -> None:
    ordered = sorted(all_sources(), key=_place)
    if json:
        listed = [
            {
                "name": source.name,
                "about": source.about,
                "hub_id": None if source.maker and source.maker.package else source.repo,
                "config": source.config,
                "splits": dict(source.splits),
                "scorer": source.scorer,
                "stock_verl_scores": _stock_verl_scores(source),
                "ability": ability_of(source),
                "suite": suite_of(source),
            }
            for source in ordered
        ]
        say_json({"sources": listed, "suites": suites()})
        return
    say_table(("name", "scorer", "use", "suite", "stock verl", "about"), map(_line, ordered))
    sizes = ", ".join(f"{name} ({len(members)})" for name, members in suites().items())
    say(f"\nSuites of benchmarks for --decontaminate: {sizes}.", stderr=True)


def _place(source: Source) -> tuple[bool, bool, str, bool, str]:
    """Maths and code come first. Within each group, training sets stand before benchmarks."""
    ability = ability_of(source)
    group = "" if ability in ("math", "code") else source.scorer or ""
    is_benchmark = "training" not in source.splits.values()
    return ability != "math", ability != "code", group, is_benchmark, source.name.casefold()


def _line(source: Source) -> tuple[str, ...]:
    uses = {"training": "train", "evaluation": "eval"}
    use = ", ".join(word for role, word in uses.items() if role in source.splits.values())
    stock = "yes" if _stock_verl_scores(source) else "no"
    return source.name, source.scorer or "", use, suite_of(source) or "", stock, source.about


def _stock_verl_scores(source: Source) -> bool:
    """Whether verl scores every row. If `data_source` varies by row, verl won't know them all."""
    varies = getattr(source.transform, "data_source", None) is not None
    is_known = stock_verl_scores(source.data_source or source.name)
    return is_known and not varies and not kind_for(source.scorer).needs_reward_model
