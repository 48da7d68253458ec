"""Writing values in Hydra's override grammar."""

import json
import re


def literal(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def quoted(text: str) -> str:
    # In quotes, Hydra takes backslashes literally unless a quote follows. `${` would interpolate.
    text = re.sub(r"(\\*)(\"|\$\{)", lambda found: f"{found[1] * 2}\\{found[2]}", text)
    return '"' + re.sub(r"\\+\Z", lambda found: found[0] * 2, text) + '"'
