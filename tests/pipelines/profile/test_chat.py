import base64
import io

import pytest
from PIL import Image

from rlprep.pipelines.profile.chat import messages_of, response_text

CALL = {"function": {"name": "f", "arguments": '{"a": 1'}}


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None}, ""),
        ({"content": "\n4", "reasoning": "Hm.\n"}, "<think>\nHm.\n</think>\n\n4"),
        ({"content": None, "reasoning_content": "#### 4"}, "<think>\n#### 4"),
        ({"tool_calls": [CALL]}, '<tool_call>\n{"name": "f", "arguments": {"a": 1}\n</tool_call>'),
        ({"content": [{"type": "text", "text": "a\ud800"}]}, "a?"),
    ],
)
def test_a_message_becomes_the_text_that_the_model_wrote(message, text):
    assert response_text(message) == text


def test_images_take_the_places_of_their_tags_in_a_format_that_servers_read():
    images = []
    for kind in ("JPEG", "TIFF"):
        Image.new("RGB", (4, 4)).save(file := io.BytesIO(), kind)
        images.append({"bytes": file.getvalue()})
    row = {"prompt": [{"role": "user", "content": "<image> or <image>"}], "images": images}
    first, text, second = messages_of(row)[0]["content"]
    encoded = base64.b64encode(images[0]["bytes"]).decode()
    assert first["image_url"]["url"] == f"data:image/jpeg;base64,{encoded}"
    assert text == {"type": "text", "text": " or "}
    assert second["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
