import asyncio
import json
from types import SimpleNamespace

import pytest

from rlprep_verl import ScorerError
from rlprep_verl.adapters import slime, trl
from rlprep_verl.adapters.openrlhf import response_in, reward_func
from rlprep_verl.adapters.scoring import KEYWORDS

ROW = {
    "data_source": "openai/gsm8k",
    "reward_model": {"ground_truth": "7"},
    "extra_info": {"scorer": "number"},
}
LABEL = json.dumps(ROW)
TURN = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
PROMPT = TURN.format("3 + 4?") + "#### 7<|im_end|>\n" + TURN.format("And e\u0301 5 + 2? #### 7")


def in_trl(message, reward=trl.reward, **more):
    return reward(completions=[[message]], **{key: [ROW[key]] for key in ROW}, **more)[0]


@pytest.mark.parametrize("response", ["", " #### 7", "#### 1<|im_end|>\n" + PROMPT])
def test_no_cut_of_the_prompt_makes_its_text_a_response(response):
    for cut in range(len(PROMPT) - 40):
        for kept in PROMPT[cut:], "\ufffd" + PROMPT[cut:].replace("e\u0301", "é"):
            assert response_in(f"{kept}{response}<|im_end|>", PROMPT) == response


def test_image_tokens_and_spaces_from_decoding_hide_no_response():
    prompt = "<s>[INST]<|image_pad|>How many?[/INST]"
    query = "<s> [INST]" + "<|image_pad|>" * 9 + " How many? [/INST]#### 7</s>"
    assert response_in(query, prompt) == "#### 7"


def test_a_query_without_the_prompts_end_earns_nothing():
    result = reward_func(["#### 7"], [PROMPT], [LABEL])
    assert (result["rewards"], result["extra_logs"]["prompt_not_found"]) == (0, 1)


def test_another_label_is_logged_as_an_error(caplog):
    with pytest.raises(ScorerError, match="rlprep export"):
        reward_func(["a"], ["a"], ["7"])
    assert caplog.records[0].levelname == "ERROR"


def test_slime_may_pass_one_sample_or_a_list():
    right, wrong = (SimpleNamespace(response=f"#### {n}<|im_end|>", label=LABEL) for n in (7, 8))
    assert asyncio.run(slime.reward(None, right)) == 1
    assert asyncio.run(slime.reward(None, [wrong, right], evaluation=True)) == [0, 1]
    assert asyncio.run(slime.reward(SimpleNamespace(reward_key="score"), right))["score"] == 1


def test_trls_parsed_reasoning_closes_the_thinking_and_earns_nothing():
    reward = trl.make_reward(opens_think=True)
    assert in_trl({"reasoning_content": "Hm.", "content": "#### 7"}, reward) == 1
    assert in_trl({"content": "#### 7"}, reward) == 0
    assert in_trl({"reasoning_content": "#### 7", "content": None}) == 0


def test_a_tokenizer_takes_the_place_of_trls_parsing():
    reward = trl.make_reward(SimpleNamespace(batch_decode=lambda ids, **_: [f"#### {ids[0][0]}"]))
    assert in_trl({"content": ""}, reward, completion_ids=[[7]]) == 1


def test_keywords_come_from_the_variable_unless_they_are_given(monkeypatch):
    loose = {"content": "The answer is 7."}
    assert in_trl(loose) == 1
    monkeypatch.setenv(KEYWORDS, '{"strict": true}')
    assert (in_trl(loose), in_trl(loose, trl.make_reward(strict=False))) == (0, 1)
    monkeypatch.setenv(KEYWORDS, "strict")
    with pytest.raises(ScorerError, match="must be a JSON object"):
        in_trl(loose)
