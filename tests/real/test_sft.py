"""verl and TRL load an export for fine-tuning, and code targets pass in the real sandbox."""

import base64
import io
import json
from pathlib import Path

import pyarrow.parquet as pq
from PIL import Image

from tests.support.sandbox import bwrap_env


def test_both_trainers_load_the_targets(cli, tmp_path, verl, tokenizer, use):
    def export(name, rows, **keys):
        (source := tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        keys |= {"name": f"acme/{name}", "from": source.name}
        columns = {"question": "q", "answer": "a", "solution": "s"}
        (recipe := tmp_path / f"{name}.yaml").write_text(json.dumps(keys | columns))
        for command in (
            ["build", recipe, "--direct"],
            ["export", f"acme/{name}", tmp_path / name, "--for", "sft"],
        ):
            result = cli(*command)
            assert result.code == 0, result.stderr
        return tmp_path / name / "train.parquet"

    use(bwrap_env())
    tests = json.dumps({"inputs": ["1", "2"], "outputs": ["2", "4"]})
    programs = [
        {"q": "Double the number.", "a": tests, "s": "print(int(input()) << 1)"},
        {"q": "Add the number to itself.", "a": tests, "s": "print(2)"},
    ]
    problem = {"q": "What is 3 plus 4?", "a": "7", "s": "3+4=<<3+4=7>>7\n#### 7"}
    Image.new("RGB", (40, 30)).save(picture := io.BytesIO(), "PNG")
    seen = problem | {"i": {"bytes": base64.b64encode(picture.getvalue()).decode()}}
    request = {
        "tokenizer": tokenizer,
        "files": [
            export("sums", [problem], scorer="number"),
            export("code", programs, scorer="code"),
        ],
        "images": export("seen", [seen], scorer="number", images="i"),
    }
    env = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}
    answer = verl(Path(__file__).with_name("sft_in_verl.py"), request, env=env)
    targets = ["3+4=7\n#### 7", "```python\nprint(int(input()) << 1)\n```"]
    assert answer["verl"] == [f"{target}<|im_end|>\n" for target in targets]
    for text, target in zip(answer["trl"], targets, strict=True):
        assert text.endswith(f"assistant\n{target}<|im_end|>\n")
    assert answer["image"] == [40, 30]
    assert "<image>" in pq.read_table(request["images"])["messages"][0][0]["content"].as_py()
