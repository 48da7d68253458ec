"""What a report holds, and what it costs. `tests/real/test_report.py` opens it in a browser."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.report import page, sample
from rlprep.pipelines.report.charts import histogram
from rlprep.pipelines.report.environment import share
from rlprep.pipelines.report.local_paths import without_folders
from rlprep.pipelines.store.release import open_release
from rlprep.schemas.manifest import Reason
from tests.pipelines.building import built, seeded
from tests.support.stores import publish
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

TEST = gsm8k_rows(2, start=10**6)


def report(release):
    return Path(release.report_url).read_text("utf-8")


def test_its_bytes_depend_on_no_time_and_no_place(gsm8k_copy, tmp_path):
    moved = shutil.copytree(gsm8k_copy, tmp_path / "moved")
    assert report(built(gsm8k_copy)) == report(built(moved))


def test_a_lost_report_is_written_again(gsm8k_copy, store):
    release = publish(gsm8k_copy, store).release
    before = report(release)
    Path(release.report_url).unlink()
    assert report(publish(gsm8k_copy, store).release) == before


def test_a_large_split_is_sampled_from_end_to_end_and_the_page_says_so(repo, monkeypatch):
    monkeypatch.setattr(sample, "_MEASURED_ROWS", 4)
    text = report(built(gsm8k_repo(repo, train=gsm8k_rows(400), test=TEST)))
    assert "an evenly spaced sample: 4 of 400 rows" in text
    assert all(f'title="{answer}"' in text for answer in (51, 151, 251, 351))
    assert "all rows" in text


def test_of_huge_rows_few_are_read_and_little_is_shown(repo, monkeypatch):
    monkeypatch.setattr(sample, "_MEASURED_BYTES", 1 << 20)
    rows = [gsm8k_row(f"{n} " + "long " * 100_000, n) for n in range(6)]
    text = report(built(gsm8k_repo(repo, train=rows + rows[:2], test=TEST)))
    assert "sample: 3 of 6 rows" in text
    assert "Median 500," in text
    assert len(text) < 30_000


def test_a_rare_reason_has_examples_beside_a_common_one(repo):
    rows = [*gsm8k_rows(1) * 50, *TEST[:1]]
    text = report(built(gsm8k_repo(repo, train=rows, test=TEST)))
    assert text.count("repeats train row 0") == 3
    assert "duplicate: 49" in text
    assert "leaks from test row 0" in text


def test_a_rejected_row_stands_beside_its_match_with_its_maths_typeset(repo):
    rows = [gsm8k_row("What is $x^2$ if x is 2?", answer) for answer in (4, 5)]
    text = report(built(gsm8k_repo(repo, train=rows + gsm8k_rows(3), test=TEST)))
    assert "<del>4</del>" in text
    assert "<ins>5</ins>" in text
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in text


def test_a_failure_to_render_does_not_fail_the_build(gsm8k_copy, monkeypatch):
    monkeypatch.setattr(page, "render", lambda *_: 1 / 0)
    assert "failed to draw this report (ZeroDivisionError)" in report(built(gsm8k_copy))


def test_an_older_release_gives_a_whole_page():
    store = Path(__file__).parents[2] / "fixtures" / "store-format-1"
    release = open_release(str(store), "openai/gsm8k")
    text = page._template().render(page.context_for(release))
    assert all(part in text for part in ("Most common answers", "all rows", "ground truth"))

    recipe = {"edits": "/home/Ann Lee/edits.csv"}
    warning = "/home/Ann Lee/edits.csv, '/tmp/a/b.py' and s3://b/c/d have 1/2/3 in openai/gsm8k."
    assert (
        without_folders(warning, release.manifest.model_copy(update={"recipe": recipe}))
        == "edits.csv, 'b.py' and d have 1/2/3 in openai/gsm8k."
    )


def test_every_reason_is_explained():
    assert list(page._MEANINGS) == list(Reason)


@pytest.mark.parametrize(
    ("part", "text"), [(0, "0%"), (1, "<0.1%"), (50_000, "50.0%"), (99_999, ">99.9%")]
)
def test_a_share_is_never_rounded_to_none_or_all(part, text):
    assert share(part, 100_000) == text


@seeded
@given(st.lists(st.integers(0, 10**8), min_size=1, max_size=200))
def test_a_histogram_counts_every_value_in_a_few_bars(values):
    chart = histogram(pl.Series(values), pl.Series(values))
    assert sum(bar.count for bar in chart.bars) == len(values)
    assert len(chart.bars) <= 31
    assert len(set(chart.ticks.values())) == len(chart.ticks) <= 5


def test_an_outlier_does_not_flatten_a_histogram():
    values = pl.Series([*range(300), 10**7])
    chart = histogram(values, values)
    assert [bar.count for bar in chart.bars] == [10] * 30 + [1]
    assert chart.note == "Median 150, from 0 to 10,000,000. The last bar is 300 or more."


@pytest.mark.parametrize("rows", [1, 99, 10_000, 10_001, 10_150, 1_234_567])
def test_a_sample_repeats_no_row_and_reads_few_places(rows):
    keys = pl.select(position=pl.int_range(rows))
    taken = sample.spread(keys, 10_000)["position"]
    assert taken.n_unique() == len(taken) == min(rows, 10_000)
    assert taken.is_sorted()
    assert (taken.diff() > 1).sum() < 100
    assert taken[0] <= rows * 0.01
    assert taken[-1] >= rows * 0.99 - 1
