from rlprep.flows.cli.options import JsonOption
from rlprep.flows.terminal import say_json, say_table
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.source import Source
from rlprep.pipelines.sources import all_sources
from rlprep_verl.stock import stock_verl_scores


def sources(*, json: JsonOption = False) -> None:
    if json:
        listed = [
            {
                "name": source.name,
                "about": source.about,
                "hub_id": source.repo,
                "config": source.config,
                "splits": dict(source.splits),
                "scorer": source.scorer,
                "stock_verl_scores": _stock_verl_scores(source),
            }
            for source in all_sources()
        ]
        say_json({"sources": listed})
        return
    say_table(
        ("name", "splits", "stock verl scores it", "about"),
        (
            (s.name, ", ".join(s.splits), "yes" if _stock_verl_scores(s) else "no", s.about)
            for s in all_sources()
        ),
    )


def _stock_verl_scores(source: Source) -> bool:
    """Whether verl scores every row. If `data_source` varies by row, verl won't know them all."""
    varies = getattr(source.transform, "data_source", None) is not None
    is_known = stock_verl_scores(source.data_source or source.name)
    return is_known and not varies and not kind_for(source.scorer).needs_reward_model
