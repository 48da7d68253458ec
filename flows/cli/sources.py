"""`rlprep sources`."""

from flows.cli.options import JsonOption
from flows.cli.terminal import say_json, say_table
from pipelines.sources import all_sources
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
                "stock_verl_scores": stock_verl_scores(source.name),
            }
            for source in all_sources()
        ]
        say_json({"sources": listed})
        return
    say_table(
        ("name", "splits", "stock verl scores it", "about"),
        (
            (s.name, ", ".join(s.splits), "yes" if stock_verl_scores(s.name) else "no", s.about)
            for s in all_sources()
        ),
    )
