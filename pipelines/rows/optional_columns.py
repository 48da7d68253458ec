"""The optional groups of columns, `images` and `tools`: checked, staged, and filled in.

They are staged as flat columns, and only where a batch has them. A release has a group if any of
its rows does.
"""

import io
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, cast

import polars as pl
import pyarrow as pa

from rlprep.schemas.row import IMAGES, row_schema
from rlprep.schemas.row_rules import NO_BYTES, OVERSIZED, TOO_THIN, UNDECODABLE

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

PLAIN_AGENT = "single_turn_agent"

IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "PPM", "AVIF")
"""Pillow knows many more, and hands some to other programs, as it does EPS to Ghostscript."""
OTHER_FORMAT = f"{UNDECODABLE} in a format that rlprep opens: {', '.join(IMAGE_FORMATS)}"
_MAX_ASPECT_RATIO = 200

STAGED = {"images": IMAGES, "agent_name": pa.string(), "tools_kwargs": pa.string()}


def in_use(drafts: pl.DataFrame) -> dict[str, pl.Series]:
    """For each group that the drafts have columns for, the rows that use it."""
    uses = {}
    if "images" in drafts.columns:
        uses["images"] = drafts["images"].list.len().fill_null(0) > 0
    if "agent_name" in drafts.columns:
        has_agent = drafts["agent_name"].fill_null(PLAIN_AGENT) != PLAIN_AGENT
        uses["tools"] = has_agent | (drafts["tools_kwargs"].fill_null("{}") != "{}")
    return uses


def to_stage(drafts: pl.DataFrame) -> list[pl.Series]:
    """The groups' columns. An image without a path gets an empty one, as no value is null."""
    if "images" in drafts.columns:
        image = pl.element().struct
        whole = pl.struct(image["bytes"], image["path"].fill_null(""))
        drafts = drafts.with_columns(pl.col("images").list.eval(whole))
    return [drafts[column] for column in STAGED if column in drafts.columns]


def for_rules(drafts: pl.DataFrame) -> list[pl.Series]:
    """The groups' columns as the row rules read them, with the defaults that a release fills in."""
    columns = []
    if "images" in drafts.columns:
        rows = drafts["images"].to_list()
        defects = [[image_defect((i or {}).get("bytes")) for i in row or ()] for row in rows]
        images = pl.Series("images", defects, pl.List(pl.String))
        columns += [images, *(images.clear(len(rows)).alias(n) for n in ("videos", "audios"))]
    if "agent_name" in drafts.columns:
        columns += [drafts["agent_name"].fill_null(PLAIN_AGENT), drafts["tools_kwargs"]]
    return columns


def open_image(data: bytes) -> "ImageFile":
    """Read an image's header. This is the only place where Pillow is given bytes."""
    from PIL import Image  # Slow to import, and most datasets have no images.

    return Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)


def image_defect(data: bytes | None) -> str | None:
    from PIL import Image, UnidentifiedImageError

    if not data:
        return NO_BYTES
    try:
        with open_image(data) as opened:
            if opened.width * opened.height > cast(int, Image.MAX_IMAGE_PIXELS):
                return f"{OVERSIZED}: {opened.width} by {opened.height} pixels"
            opened.load()
            if max(opened.size) > _MAX_ASPECT_RATIO * min(opened.size):
                return f"{TOO_THIN}: {opened.width} by {opened.height} pixels"
    except UnidentifiedImageError:
        return OTHER_FORMAT
    except Exception:  # Each image format's decoder has its own exceptions.
        return UNDECODABLE
    return None


def published(
    staged: pa.RecordBatch, groups: Collection[str], late: Mapping[str, Any]
) -> pa.RecordBatch:
    """Staged rows in the release's schema, with `late` in place of those fields of `extra_info`."""
    columns = dict(zip(staged.schema.names, staged.columns, strict=True))
    info = cast(pa.StructArray, columns["extra_info"])
    fields = dict(zip(info.type.names, info.flatten(), strict=True)) | dict(late)

    def filled(name: str, default: object) -> Any:
        defaults = pa.array([default] * len(staged), STAGED[name])
        return columns[name].fill_null(defaults) if name in columns else defaults

    if "images" in groups:
        columns["images"] = filled("images", [])
    if "tools" in groups:
        columns["agent_name"] = filled("agent_name", PLAIN_AGENT)
        kwargs = filled("tools_kwargs", "{}")
        fields["need_tools_kwargs"] = (pl.Series(kwargs) != "{}").to_arrow()
        fields["tools_kwargs"] = kwargs.cast(pa.json_())
    columns["extra_info"] = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    schema = row_schema(groups)
    return pa.RecordBatch.from_arrays([columns[name] for name in schema.names], schema=schema)
