"""Rows with images and tools, and large rows."""

import io
import json

import polars as pl
import pyarrow.parquet as pq
from PIL import Image

from rlprep.pipelines.rows.optional_columns import in_use
from tests.pipelines.building import built, indexes, published, rejected
from tests.support.upstream import write_parquet

GEOMETRY = "hiyouga/geometry3k"


def png(shade=0):
    encoded = io.BytesIO()
    Image.new("L", (64, 64), shade).save(encoded, "PNG")
    return encoded.getvalue()


def row(problem, *images):
    return {
        "problem": problem,
        "answer": "1",
        "images": [{"bytes": b, "path": None} for b in images],
    }


def test_images_that_verl_would_fail_on_are_rejected(repo):
    rows = [
        row("<image>Fine", png()),
        row("<image><image>Two tags", png()),
        row("No tag", png()),
        row("<image><video>", png()),
        row("<image>Noise", b"not an image"),
        row("<image><image>Cut short", png(), png()[:50]),
        row("<image>Only a path", None),
        row("<image> is only text here"),
    ]
    release = built(write_parquet(repo / "train.parquet", rows), GEOMETRY, max_invalid=1)
    assert [r["images"] for r in published(release)] == [[{"bytes": png(), "path": ""}], []]
    assert [detail for *_, detail in rejected(release)] == [
        "images: 1 of them, but the prompt has 2 <image> tags",
        "images: 1 of them, but the prompt has 0 <image> tags",
        "prompt has <video> or <audio> beside images, which verl takes for a tag",
        "images[0] can't be decoded as an image in a format that rlprep opens: "
        "PNG, JPEG, GIF, WEBP, BMP, TIFF, PPM, AVIF",
        "images[1] can't be decoded as an image",
        "images[0] has no bytes; a path alone would not reach the trainer",
    ]


def test_the_image_is_part_of_the_problem(repo):
    rows = [row("<image>Find x.", png(shade)) for shade in (0, 1, 0)]
    assert indexes(built(write_parquet(repo / "train.parquet", rows), GEOMETRY)) == [0, 1]


def test_a_release_has_no_column_that_only_rejected_rows_need(repo):
    file = write_parquet(repo / "train.parquet", [row("Plain"), row("<image>", b"noise")])
    assert "images" not in published(built(file, GEOMETRY, max_invalid=1))[0]


def test_an_agent_or_its_arguments_each_need_the_tool_columns():
    drafts = pl.DataFrame(
        {
            "agent_name": [None, "single_turn_agent", "single_turn_agent", "mine"],
            "tools_kwargs": [None, "{}", '{"A":{}}', "{}"],
        }
    )
    assert in_use(drafts)["tools"].to_list() == [False, False, True, True]


def test_large_rows_fill_bounded_row_groups_however_well_they_compress(repo, monkeypatch):
    limit, text = 250_000, "x" * 100_000
    monkeypatch.setattr("rlprep.pipelines.stages.write.ROW_GROUP_BYTES", limit)
    rows = [
        {"description": f"Task {n}", "public_tests": {"input": [text], "output": [str(n)]}}
        for n in range(10)
    ]
    release = built(write_parquet(repo / "train.parquet", rows), "deepmind/code_contests")
    metadata = pq.read_metadata(*release.files("train"))
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    assert [group.num_rows for group in groups] == [2] * 5
    assert max(group.total_byte_size for group in groups) <= limit
    assert json.loads(published(release)[-1]["reward_model"]["ground_truth"])["inputs"] == [text]
