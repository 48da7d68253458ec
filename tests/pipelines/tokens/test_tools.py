import json

import pytest

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.tokens.tools import read_tools

SCHEMA = {"type": "function", "function": {"name": "add", "description": "Adds."}}


@pytest.mark.parametrize("name", ["tools.json", "tools.yaml"])
@pytest.mark.parametrize(
    "document",
    [
        SCHEMA,
        [SCHEMA],
        {"tools": [SCHEMA]},
        {"tools": [{"class_name": "A", "tool_schema": SCHEMA}]},
    ],
)
def test_schemas_are_read_in_each_form(tmp_path, name, document):
    (tmp_path / name).write_text(json.dumps(document))
    assert read_tools(str(tmp_path / name)) == [SCHEMA]


def test_keys_are_ordered_and_dropped_as_verl_does(tmp_path):
    function = {"description": "Adds.", "unknown": 1, "name": "add"}
    (path := tmp_path / "tools.json").write_text(
        json.dumps({"function": function, "type": "function"})
    )
    assert json.dumps(read_tools(str(path))) == json.dumps([SCHEMA])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no tools"),
        ("tools: [", "can't be used"),
        ("tools: [{class_name: A}]", "tool 1 has no 'tool_schema'"),
        ("[{type: function, function: {name: a}}]", "tool 1, at function.description"),
        ("[{tool_schema: {type: f, function: {name: a, description: '${b}'}}}]", "only verl can"),
    ],
)
def test_an_unusable_file_is_explained(tmp_path, text, message):
    (path := tmp_path / "tools.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_tools(str(path))
