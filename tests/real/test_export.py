"""Exports in real TRL, OpenRLHF and SkyRL. slime is not on PyPI."""

import io
from pathlib import Path

from PIL import Image

from rlprep import build, export
from tests.pipelines.building import published
from tests.pipelines.curate.mixing import outcome
from tests.real.test_mix import EXAMPLE, IMAGES, RESPONSES
from tests.support.parts import CHECKOUT
from tests.support.sandbox import bwrap_env


def test_each_trainer_loads_its_export_and_gives_verls_rewards(verl, tokenizer, tmp_path):
    release = build(EXAMPLE, sample=True, tokenizer=str(tokenizer), store=tmp_path / "store")
    request = {
        name: export(release, tmp_path / f"Ada's {name}", name, strict=True).launch
        for name in ("trl", "openrlhf", "skyrl")
    }
    (tmp_path / "Ada's trl" / "train_notes.csv").write_text("not,rows\n")
    mix = [{"dataset": IMAGES}, {"dataset": "openai/gsm8k"}]
    pictured = outcome(tmp_path, mix=mix, sample=True, store=str(tmp_path / "store")).release
    for name in "trl", "openrlhf":
        export(pictured.label, tmp_path / name, name, store=tmp_path / "store")
    responses = {words: [*texts, ""] for words, texts in RESPONSES.items()}
    responses["A ferry"].append("The answer is 84.")  # Only `strict` refuses this.

    answer = verl(
        Path(__file__).with_name("export_in_trainers.py"),
        request | {"tokenizer": tokenizer, "responses": responses, "images": tmp_path},
        env=bwrap_env() | {"PYTHONPATH": str(CHECKOUT / "trainer")},
    )

    expected = {words: [1] + [0] * (len(texts) - 1) for words, texts in responses.items()}
    ways = "trl", "trl, parsed", "openrlhf", "openrlhf, cut", "skyrl"
    assert answer["scores"] == dict.fromkeys(ways, expected)
    sizes = [
        [list(Image.open(io.BytesIO(image["bytes"])).size) for image in row["images"]]
        for row in published(pictured, "train")
    ]
    assert any(sizes)
    assert answer["images"] == {"trl": sizes, "openrlhf": sizes}
