"""Small copies of images, which the report holds as data URLs."""

import base64
import io

from rlprep.pipelines.rows.optional_columns import open_image

_BOX = (400, 300)
_MOST_PIXELS = 16 << 20


def thumbnail(data: bytes) -> str | None:
    """None if the image can't be decoded, or would take long to."""
    from PIL import Image  # Slow to import, and most datasets have no images.

    try:
        with open_image(data) as image:
            image.draft("RGB", _BOX)
            if image.width * image.height > _MOST_PIXELS:
                return None
            small = image.convert("RGBA")
        small.thumbnail(_BOX)
        page, file = Image.new("RGB", small.size, "white"), io.BytesIO()
        page.paste(small, mask=small)
        page.save(file, "JPEG", quality=70)
    except Exception:  # Each image format's decoder has its own exceptions.
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
