"""Detects the encoding of a text file, and decodes it."""

import codecs

ENCODING_ADVICE = "Save it as UTF-8, or name its encoding in the recipe, as in `encoding: cp1252`"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    """Trust a byte-order mark. Without one, choose UTF-16 if every other byte is 0, else UTF-8."""
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    for name, zeros in ("utf-16-le", head[1:16:2]), ("utf-16-be", head[0:16:2]):
        if len(zeros) > 2 and not any(zeros) and any(head[:16]):
            return name
    return "utf-8-sig"


def decoded(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Any other encoding raises, as it could only be guessed."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        name = encoding.removesuffix("-sig").upper()
        raise ValueError(f"line {line} is not {name}; save the file as UTF-8") from None
