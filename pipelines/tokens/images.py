"""Counts the tokens of an image for Qwen's vision models, from its size alone."""

import math
import re
from dataclasses import dataclass
from typing import Self

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.tokens.pin import IMAGE_CONFIG, PROCESSOR_CONFIG, TokenizerFiles

PLACEHOLDER = "<|image_pad|>"
"""The template prints this token once for an image, and the processor repeats it."""

_IMAGE_PROCESSOR = re.compile(r"Qwen(?:2|2_5_|3)VLImageProcessor(?:Fast|Pil)?")
_PROCESSOR = re.compile(r"Qwen(?:2|2_5_|3)VLProcessor")
_MAX_ASPECT_RATIO = 200


@dataclass(frozen=True)
class QwenImages:
    patch_size: int
    merge_size: int
    min_pixels: int
    max_pixels: int

    @classmethod
    def of(cls, files: TokenizerFiles) -> Self | None:
        """None unless the files describe one of Qwen's processors. Defaults are transformers'."""
        try:
            outer = files.document(PROCESSOR_CONFIG)
            config = outer.get("image_processor") or files.document(IMAGE_CONFIG)
            # Other models borrow the image processor, and put other tokens around an image.
            owner = outer.get("processor_class") or config.get("processor_class")
            is_known = _IMAGE_PROCESSOR.fullmatch(config.get("image_processor_type", ""))
            if not is_known or (owner and not _PROCESSOR.fullmatch(owner)):
                return None
            size = config.get("size") or {"shortest_edge": 56 * 56, "longest_edge": 28 * 28 * 1280}
            values = (
                config.get("patch_size", 14),
                config.get("merge_size", 2),
                config.get("min_pixels") or size["shortest_edge"],
                config.get("max_pixels") or size["longest_edge"],
            )
        except (DataError, AttributeError, KeyError, TypeError):
            return None
        is_sound = all(type(value) is int and 0 < value < 1 << 40 for value in values)
        return cls(*values) if is_sound and config.get("do_resize", True) else None

    def tokens(self, height: int, width: int) -> int | None:
        """None if verl refuses the image. It resizes in `qwen_vl_utils`, then in the processor."""
        if _is_too_thin(height, width):
            return None
        cell = 2 * self.patch_size
        height, width = _resized(height, width, cell, 4 * cell**2, 16_384 * cell**2, is_first=True)
        if _is_too_thin(height, width):
            return None
        cell = self.patch_size * self.merge_size
        height, width = _resized(height, width, cell, self.min_pixels, self.max_pixels)
        return (height // cell) * (width // cell)


def _is_too_thin(height: int, width: int) -> bool:
    return max(height, width) > _MAX_ASPECT_RATIO * min(height, width)


def _resized(
    height: int, width: int, cell: int, least: int, most: int, *, is_first: bool = False
) -> tuple[int, int]:
    """The nearest size in whole cells whose area is within bounds. Floats round as verl's do."""
    sides = height, width
    cells = [max(round(side / cell), int(is_first)) for side in sides]
    area = math.prod(cells) * cell**2
    if area > most:
        scale = math.sqrt(height * width / most)
        cells = [max(math.floor(side / scale / cell), int(not is_first)) for side in sides]
    elif area < least:
        scale = math.sqrt(least / (height * width))
        cells = [math.ceil(side * scale / cell) for side in sides]
    return cells[0] * cell, cells[1] * cell
