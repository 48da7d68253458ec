"""Our counts of image prompts against those of verl's filter, with Qwen's real processors."""

import io
import random
from pathlib import Path

from PIL import Image

from rlprep.pipelines.build import build
from rlprep.pipelines.export.verl.overrides import plan_launch
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.tokens.images import QwenImages
from rlprep.pipelines.tokens.pin import pin_tokenizer
from rlprep.schemas.recipe import Recipe
from tests.pipelines.tokens.tiny import tiny_tokenizer
from tests.real.test_lengths import real_templates
from tests.support.upstream import write_parquet

VISION = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
MODELS = {
    "qwen2_5_vl": ("Qwen2_5_VLProcessor", {"min_pixels": 3136, "max_pixels": 200_704}),
    "qwen3_vl": (
        "Qwen3VLProcessor",
        {"patch_size": 16, "size": {"shortest_edge": 65_536, "longest_edge": 16_777_216}},
    ),
}
PICTURES = [[(333, 500)], [(480, 640)], [(5, 9)], [(42, 70), (700, 30)], [(112, 48)]]


def png(size):
    Image.new("RGB", size).save(data := io.BytesIO(), "png")
    return {"bytes": data.getvalue(), "path": "a.png"}


def test_image_prompts_are_as_long_as_verl_finds_them(tmp_path, verl):
    rows = [{"q": f"Size {n}?", "a": "1", "i": [*map(png, p)]} for n, p in enumerate(PICTURES)]
    file, draw = write_parquet(tmp_path / "rows.parquet", rows), random.Random(0)
    sizes = [[round(2 ** draw.uniform(0, 13.5)) for _ in "hw"] for _ in range(5000)]
    request, releases = {}, {}
    for name, (processor, config) in MODELS.items():
        config = config | {
            "image_processor_type": "Qwen2VLImageProcessor",
            "processor_class": processor,
        }
        files = {"preprocessor_config.json": config}
        tokens = {"extra_special_tokens": VISION, "tokenizer_class": "TokenizersBackend"}
        folder = tiny_tokenizer(tmp_path / name, real_templates()[name], files, **tokens)
        keys = {"question": "q", "answer": "a", "images": "i", "scorer": "number"}
        keys |= {"tokenizer": str(folder), "store": str(tmp_path / "store"), "from_": str(file)}
        releases[name] = build(
            Recipe(name=name, max_prompt_tokens=999, **keys), ThreadRunner()
        ).release
        overrides = plan_launch([releases[name]]).overrides
        request[name] = {
            "folder": folder,
            "processor": processor,
            "overrides": overrides,
            "sizes": sizes,
        }
    assert "data.image_patch_size=16" in request["qwen3_vl"]["overrides"]
    for name, found in verl(Path(__file__).with_name("image_tokens_in_verl.py"), request).items():
        images = QwenImages.of(pin_tokenizer(str(tmp_path / name)))
        assert [images.tokens(*size) for size in sizes] == found["tokens"]
        ours, lengths = releases[name].findings.curation.length.lengths["train"], found["lengths"]
        assert found["kept"] == len(lengths) == len(rows)
        assert (ours.min, ours.max) == (min(lengths), max(lengths))
        assert ours.mean == round(sum(lengths) / len(lengths), 1)
