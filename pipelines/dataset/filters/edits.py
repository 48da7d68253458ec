"""Bans and fixes the rows that a table of edits names. docs/guides/edits.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.filters.edits_table import Edit, EditsTable, read_edits
from rlprep.pipelines.dataset.filters.fix import FIXED_FROM, earlier_fixes, fixed, ground_truth
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.errors import DataError, excerpt
from rlprep.pipelines.rows.context import contexts, extended_ids, raw_digests
from rlprep.pipelines.rows.draft import assemble
from rlprep.pipelines.rows.identity import identify
from rlprep.pipelines.rows.scorability import unscorable
from rlprep.pipelines.source import Record
from rlprep.schemas.manifest import Reason

BY_PLAIN_ID = "edits.plain"
"""Begins the tally of a row that was named by its plain id. That, its extended id and its number
follow, with spaces between them."""
_MOST_NAMED = 50


def edits_filter(member: Member, scratch: Path) -> RowFilter | None:
    table = member.data.edits
    return Edits(read_edits(table, scratch, member.data.encoding)) if table else None


@dataclass(frozen=True)
class Edits(RowFilter):
    table: EditsTable
    spared: frozenset[str] = frozenset()
    """The extended ids of rows that are known not to be published under their plain id."""

    def pinned(self) -> str:
        return self.table.sha256

    def apply(self, batch: Drafted) -> Drafted:
        """A fixed row has a new id, which another line may name, so it is looked up again."""
        has_id = pl.all_horizontal(pl.col("question", "ground_truth", "meta").is_not_null())
        is_whole = pl.col("prompt").list.eval(pl.element().struct["content"].is_not_null())
        places = batch.drafts.select(has_id & is_whole.list.all()).to_series().arg_true()
        used: dict[int, set[str]] = {}
        while len(places) and self.table.edits:
            batch, places = self._edited(batch, places, used)
        batch.tallies.update(self._tally(row_id) for ids in used.values() for row_id in ids)
        return batch

    def _edited(
        self, batch: Drafted, places: pl.Series, used: dict[int, set[str]]
    ) -> tuple[Drafted, pl.Series]:
        """Apply one edit to each of these rows. Also return the places to look at again."""
        rows = _with_ids(batch.drafts[places].with_columns(at=places))
        ids = pl.col("plain", "extended", "row_id")
        is_named = pl.any_horizontal(ids.is_in(list(self.table.edits)))
        rows = rows.filter(is_named | pl.col("meta").str.contains(FIXED_FROM, literal=True))
        nothing = pl.repeat(None, batch.drafts.height, dtype=pl.String, eager=True)
        changes: dict[str, dict[int, str]] = defaultdict(dict)
        fixes: dict[int, Edit] = {}
        for row in rows.drop("images", "prompt", strict=False).iter_rows(named=True):
            if not (edit := self._next_edit(row, used)):
                continue
            if edit.row_id == row["plain"]:
                number = batch.first + row["at"]
                batch.tallies[f"{BY_PLAIN_ID} {edit.row_id} {row['extended']} {number}"] += 1
            if edit.answer is None:
                changes["ban"][row["at"]] = edit.note or f"banned in {Path(self.table.path).name}"
                continue
            try:
                truth = ground_truth(row, edit.answer)
                fields = fixed(row, edit, truth) if truth != row["ground_truth"] else {}
            except ValueError as error:
                raise self._unusable(edit, str(error)) from None
            fixes[row["at"]] = edit
            for name, value in fields.items():
                changes[name][row["at"]] = value
        new = {k: nothing.clone().scatter(list(v), list(v.values())) for k, v in changes.items()}
        batch = batch.reject(Reason.BANNED, new.pop("ban", nothing))
        places = pl.Series(list(fixes), dtype=pl.UInt32)
        if new:
            values = {name: pl.coalesce(pl.lit(cells), name) for name, cells in new.items()}
            batch = batch.correct(new["ground_truth"].is_not_null(), **values)
            is_open = batch.column("reason").is_null() & batch.column("fault").is_null()
            faults = unscorable(_as_rows(batch.drafts[places]), is_open.gather(places))
            for edit, fault in zip(fixes.values(), faults, strict=True):
                if fault:
                    raise self._unusable(edit, f"{fault}. Change the answer, or ban the row")
        return batch, places

    def _next_edit(self, row: Record, used: dict[int, set[str]]) -> Edit | None:
        """The edit that names the row most exactly, among those that it has not had yet."""
        edits, ids = self.table.edits, [row["extended"], row["plain"]]
        if row["at"] not in used:
            used[row["at"]], earlier = set(), earlier_fixes(row)
            results = [*(fix.get("answer") for fix in earlier[1:]), row["ground_truth"]]
            for fix, result in zip(earlier, results, strict=False):
                if (edit := edits.get(fix["row_id"])) and edit.answer:
                    with suppress(ValueError):
                        if ground_truth(row, edit.answer) == result:
                            used[row["at"]].add(edit.row_id)
            # A release tells the id under which it published the row.
            if row["row_id"] and row["row_id"] == row["extended"]:
                ids.pop()
            ids = [*(fix["row_id"] for fix in earlier), row["row_id"], *ids]
        elif row["extended"] in used[row["at"]]:
            ids.pop()  # The answer is as it was, so the plain id is still another row's.
        for row_id in ids:
            is_spared = row_id == row["plain"] and row["extended"] in self.spared
            if row_id in edits and row_id not in used[row["at"]] and not is_spared:
                used[row["at"]].add(row_id)
                return edits[row_id]
        return None

    def _unusable(self, edit: Edit, cause: str) -> DataError:
        answer = excerpt(str(edit.answer), 60)
        return DataError(
            f"{self.table.path}, {edit.line}: {answer!r} can't be the answer of {edit.row_id}: "
            f"{cause}."
        )

    def _tally(self, row_id: str) -> str:
        return f"edits.used {self.table.path} {row_id}"

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        yield from self.table.warnings
        edits = self.table.edits.values()
        if idle := [f"{e.row_id} ({e.line})" for e in edits if not tallies[self._tally(e.row_id)]]:
            more = f", and {len(idle) - _MOST_NAMED:,} more" * (len(idle) > _MOST_NAMED)
            yield (
                f"In {self.table.path}, no row matches the edit{'s' * (len(idle) > 1)} of "
                f"{', '.join(idle[:_MOST_NAMED])}{more}. A row's id changes with its question or "
                "answer: copy it from the newest release, or delete the line."
            )


def _with_ids(drafts: pl.DataFrame) -> pl.DataFrame:
    """Add the ids that a row may be published under: `plain`, and `extended` by any context."""
    identity = identify(drafts)
    extended = pl.repeat(None, drafts.height, dtype=pl.String, eager=True)
    if "row_id" not in drafts.columns:
        drafts = drafts.with_columns(row_id=extended)
    places = raw_digests(drafts).select(pl.any_horizontal(pl.all() != 0)).to_series().arg_true()
    if len(places):
        found = contexts(_as_rows(drafts[places]))
        extended = extended.clone().scatter(places, extended_ids(identity[places], found))
    return drafts.with_columns(plain=identity["row_id"], extended=extended)


def _as_rows(drafts: pl.DataFrame) -> pl.DataFrame:
    rows = assemble(drafts, drafts["question"], origin="", split=pl.lit(""), first=0)
    return rows.hstack(drafts.select(pl.selectors.by_name("tools_kwargs", require_all=False)))
