import json

import rlprep


def test_a_row_that_is_a_list_of_turns_is_reached_by_position(tmp_path):
    rows = [
        [
            {"from": "human", "value": f"What is {n} plus 1?"},
            {"from": "assistant", "ground_truth": {"value": str(n + 1)}},
        ]
        for n in range(3)
    ]
    (path := tmp_path / "rows.json").write_text(json.dumps([*rows, [1, 2]], indent=1))
    keys = {"question": "turns.0.value", "answer": "turns.1.ground_truth.value", "scorer": "math"}
    release = rlprep.build(from_=path, store=tmp_path / "store", max_invalid=1, **keys)
    rewards = release.scan().collect()["reward_model"]
    assert rewards.struct["ground_truth"].to_list() == ["1", "2", "3"]
    assert release.rejected().collect()["row"].to_list() == [3]
