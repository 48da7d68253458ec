from tests.pipelines.building import published
from tests.pipelines.curate.mixing import outcome
from tests.support.upstream import write_jsonl


def test_a_rule_that_only_warns_is_counted_over_sound_rows_and_rejects_none(tmp_path):
    def row(question, answer, *last):
        prompt = [{"role": "user", "content": question}, *last]
        return {"prompt": prompt, "reward_model": {"ground_truth": answer}}

    prefill = {"role": "assistant", "content": "Let me see."}
    rows = [row("1 + 1?", "2", prefill), row("1 + 2?", "3"), row("1 + 3?", "", prefill)]
    keys = {"from": str(write_jsonl(tmp_path / "train.jsonl", rows)), "scorer": "number"}
    result = outcome(tmp_path, max_invalid=0.5, **keys)
    assert len(published(result.release)) == 2
    assert result.warnings == (
        "In 1 row, the prompt ends with the assistant's own message, which verl won't continue.",
    )
