import base64
import json

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.dataset.verl.rows import draft_rows, passthrough
from rlprep.pipelines.rows.identity import identify
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.source import Source
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published
from tests.pipelines.dataset.mapped.test_source import IMAGE
from tests.pipelines.read.mapping import mapped, refused
from tests.support.upstream import write_jsonl, write_parquet


def says(role, content, **fields):
    return {"role": role, "content": content, **fields}


ASK = says("user", "2*21?")
CALL = {"name": "calc", "arguments": '{"e": "2*21"}'}
TOOL = {"name": "calc", "description": "Works it out.", "parameters": {"type": "object"}}
PLAIN = [
    says("system", "Be brief."),
    ASK,
    says("assistant", '<tool_call>\n{"name": "calc", "arguments": {"e": "2*21"}}\n</tool_call>'),
    says("tool", "42"),
]
FORMS = {
    "openai": [
        says("developer", "Be brief."),
        ASK,
        says("assistant", None, tool_calls=[{"id": "1", "type": "function", "function": CALL}]),
        says("tool", "42", tool_call_id="1", name="calc"),
    ],
    "sharegpt": [
        {"from": "system", "value": "Be brief."},
        {"from": "human", "value": "2*21?"},
        {"from": "function_call", "value": json.dumps(CALL)},
        {"from": "observation", "value": "42"},
    ],
    "responses": [
        says("system", [{"type": "input_text", "text": "Be brief."}], type="message"),
        says("user", [{"type": "input_text", "text": "2*21?"}]),
        {"type": "function_call", "call_id": "1", **CALL},
        {"type": "function_call_output", "call_id": "1", "output": "42"},
    ],
}


@pytest.fixture
def read(tmp_path):
    def rows(*dialogues, tools=None, **keys):
        file = write_jsonl(tmp_path / "own", [{"m": m, "a": "42", "t": tools} for m in dialogues])
        return mapped(file, **{"question": None, "messages": "m", **keys})

    return rows


def as_verl(*prompts, **fields):
    rows = [{"prompt": prompt, "reward_model": {"ground_truth": "42"}} for prompt in prompts]
    source = Source(name="a/b", transform=passthrough, scorer="number", **fields)
    return draft_rows(source, passthrough, rows, 0, "train")


def test_every_form_gives_the_same_prompt(read):
    dialogues = [*FORMS.values(), *map(json.dumps, FORMS.values())]
    found = [(row.fault, row.question, row.draft["prompt"]) for row in read(*dialogues)]
    assert found == [(None, "2*21?", PLAIN)] * 6
    assert as_verl(*dialogues)["prompt"].to_list() == [PLAIN] * 6


def test_the_nulls_of_a_parquet_struct_are_no_fields(tmp_path):
    messages = [
        {"tool_calls": None, "tool_call_id": None, "name": None} | m for m in FORMS["openai"]
    ]
    file = write_parquet(tmp_path / "own", [{"p": {"input": messages}, "a": "42"}])
    assert mapped(file, question=None, messages="p.input")[0].draft["prompt"] == PLAIN


def test_the_instructions_of_a_request_are_its_system_message(tmp_path):
    requests = [{"input": [ASK], "instructions": "Be brief."}, {"input": ASK["content"]}]
    file = write_jsonl(tmp_path / "own", [{"p": request, "a": "42"} for request in requests])
    rows = mapped(file, question=None, messages="p.input")
    assert [row.draft["prompt"] for row in rows] == [PLAIN[:2], [ASK]]


def test_reasoning_is_kept_and_results_follow_the_order_of_their_calls(read):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
    calls = [{"type": "function_call", "call_id": n, **CALL} for n in "ab"]
    results = [{"type": "function_call_output", "call_id": n, "output": n} for n in "ba"]
    _, reply, *rest = read([ASK, thought, *calls, *results])[0].draft["prompt"]
    assert reply["content"] == "\n".join(["<think>\nHm.\n</think>", *[PLAIN[2]["content"]] * 2])
    assert rest == [says("tool", "a"), says("tool", "b")]


def test_what_cannot_be_carried_rejects_the_row_with_its_cause(read):
    causes = {
        "unknown role or type 'narrator'": [says("narrator", "x"), ASK],
        "unknown role or type 'web_search_call'": [ASK, {"type": "web_search_call"}],
        "without bytes": [says("user", [{"type": "image_url", "image_url": {"url": "a.png"}}])],
        "type 'input_audio'": [says("user", [{"type": "input_audio"}])],
        "field 'encrypted_content'": [{"type": "reasoning", "encrypted_content": "x"}, ASK],
        "is text that is not JSON": [ASK, {"type": "function_call", **CALL, "arguments": "{"}],
        "has no user message": [says("system", "x")],
        "give the answer away": [ASK, says("assistant", "42")],
        "ends with the assistant's": [ASK, says("assistant", "42"), says("system", "x")],
        "is not an object": [7],
        "is empty": None,
    }
    for cause, row in zip(causes, read(*causes.values()), strict=True):
        assert cause in row.fault


def test_an_image_with_bytes_is_published(read):
    url = "data:image/png;base64," + base64.b64encode(IMAGE["bytes"]).decode()
    parts = [{"type": "input_image", "image_url": url}, {"type": "text", "text": "How many?"}]
    (row,) = read([says("user", parts)])
    assert (row.fault, row.question, row.draft["images"]) == (None, "<image>\nHow many?", [IMAGE])


def test_the_closing_reply_can_be_the_answer(read):
    answered, open_ = read([ASK, says("assistant", "42")], [ASK], answer="m.-1.content")
    assert (answered.fault, answered.truth, answered.draft["prompt"]) == (None, "42", [ASK])
    assert "not from a closing reply" in open_.fault


def test_the_wording_keys_work_on_a_dialogue(read):
    example = {"question": "1+1?", "response": "2"}
    keys = {"system": "S", "instruction": r"Use \boxed{}.", "examples": [example]}
    (row,) = read(FORMS["openai"], **keys)
    said = [message["content"] for message in row.draft["prompt"]]
    assert said[:4] == ["S", r"1+1? Use \boxed{}.", "2", r"2*21? Use \boxed{}."]
    assert row.draft["prompt"][4:] == PLAIN[2:]
    assert json.loads(row.draft["meta"])["answer_format"] == "boxed"


def test_tools_are_offered_once_in_any_form(read):
    for tools in [TOOL], json.dumps([{"type": "function", "function": TOOL}]):
        (row,) = read(FORMS["openai"], tools=tools, tool_schemas="t")
        prompt = row.draft["prompt"]
        assert prompt[0]["content"].startswith("Be brief.\n\n")
        assert f"<tools>\n{json.dumps(TOOL)}\n</tools>" in prompt[0]["content"]
        assert json.loads(row.draft["meta"])["tools"] == [TOOL]
    assert read(prompt, tools=[TOOL], tool_schemas="t")[0].draft["prompt"] == prompt
    reworded = as_verl(prompt, system="S")["prompt"][0][0]["content"]
    assert reworded == prompt[0]["content"].replace("Be brief.", "S")
    assert "not 'function'" in read([ASK], tools=[{"type": "shell"}], tool_schemas="t")[0].fault


def test_parameters_and_arguments_are_never_dropped_for_their_name(read):
    def offered(key):
        return read([ASK], tools=[{"name": "calc", key: TOOL["parameters"]}], tool_schemas="t")[0]

    assert json.loads(offered("inputSchema").draft["meta"])["tools"][0]["parameters"]
    assert "'inputs' would be lost" in offered("inputs").fault
    call = says("assistant", None, tool_calls=[{"name": "calc", "input": {"e": "2*21"}}])
    assert read([ASK, call, PLAIN[3]])[0].draft["prompt"] == PLAIN[1:]


def test_options_are_shuffled_where_a_result_ends_the_dialogue(tmp_path):
    file = write_jsonl(tmp_path / "own", [{"m": FORMS["openai"], "o": [*"stuvwxyz"], "a": "A"}])
    keys = {"question": None, "messages": "m", "options": "o", "scorer": "choice"}
    (row,) = mapped(file, shuffle_options=True, **keys)
    assert row.truth != "A"
    assert f"{row.truth}) s" in row.draft["prompt"][1]["content"]


def test_a_system_column_beside_a_dialogue_is_not_left_out_silently(tmp_path):
    file = write_jsonl(tmp_path / "own", [{"m": [ASK], "system": "Be brief.", "a": "42"}])
    keys = {"from": str(file), "messages": "m", "answer": "a", "scorer": "number"}
    release = build(Recipe(name="a/b", store=str(tmp_path / "s"), **keys), ThreadRunner()).release
    assert any("'system'" in warning for warning in release.findings.warnings)


def test_earlier_turns_in_verls_rows_are_part_of_the_problem():
    other = json.loads(json.dumps(FORMS["openai"]).replace('"42"', '"41"'))
    problems = identify(as_verl(FORMS["openai"], FORMS["responses"], other))["problem"]
    assert problems[0] == problems[1] != problems[2]


@pytest.mark.filterwarnings("ignore:The scorer")
def test_rows_without_a_reference_repeat_only_with_the_same_turns_and_tools(tmp_path):
    def row(opening, *tools):
        turns = [says("user", opening), says("assistant", "Sure?"), says("user", "yes")]
        return {"m": turns, "t": list(tools)}

    rows = [row("Solve it."), row("Check it."), row("Check it.", TOOL), row("Check  it.")]
    keys = {"from": str(write_jsonl(tmp_path / "own", rows)), "messages": "m", "tool_schemas": "t"}
    store = str(tmp_path / "store")

    def built(**keys):
        return published(build(Recipe(store=store, **keys), ThreadRunner()).release)

    first = built(name="a/first", scorer="mine", **keys)
    assert [row["reward_model"]["ground_truth"] for row in first] == [""] * 3
    again = built(name="a/again", dataset="a/first@latest")
    assert [(row["prompt"], row["extra_info"]["row_id"]) for row in again] == [
        (row["prompt"], row["extra_info"]["row_id"]) for row in first
    ]


def test_answer_fields_make_one_object(tmp_path):
    file = write_jsonl(tmp_path / "own", [{"q": "Q", "in": {"x": [1.50]}}])
    keys = {"answer": None, "answer_fields": {"asked": "q", "given": "in.x"}}
    assert mapped(file, scorer="mine", **keys)[0].truth == '{"asked":"Q","given":[1.5]}'
    assert "takes 'answer', and not 'answer_fields'" in refused(file, **keys)


def test_an_own_scorer_needs_no_answer_unless_the_recipe_names_one(tmp_path):
    file = write_jsonl(tmp_path / "own", [{"q": "Q", "a": "", "o": ["x", "y"]}])
    assert "was not found" in mapped(file, scorer="mine")[0].fault
    assert mapped(file, scorer="mine", answer=None)[0].fault is None
    assert mapped(file, scorer="mine", answer=None, options="o")[0].fault is None
