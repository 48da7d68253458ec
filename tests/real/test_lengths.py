"""Our counts against those of real verl and transformers, which all run in one process."""

import json
from pathlib import Path

import polars as pl
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.export.verl.overrides import plan_launch
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.tokens import count
from rlprep.pipelines.tokens.frame_probe import trace
from rlprep.pipelines.tokens.tools import read_tools
from rlprep.schemas.recipe import Recipe
from tests.pipelines.tokens.tiny import chat, counted, counter, write_files
from tests.support.parts import tool

LIMIT = 150
TEMPLATES = [
    *("cohere2", "deepseek_r1_distill", "deepseekv3", "gemma", "gemma3", "glm4moe", "gptoss"),
    *("llama3", "llama3_1", "llama3_2", "mistral", "olmo3_instruct", "phi3", "phi4", "qwen2_5"),
    *("qwen2_5_vl", "qwen3", "qwen3_5_think", "qwen3_training"),
]
TOOL_CONFIG = """
tools:
  - class_name: verl.tools.base_tool.BaseTool
    config: {type: native}
    tool_schema:
      function:
        parameters:
          required: [answer]
          properties:
            answer: {description: "<b>Réponse</b> & more", type: string, default: dropped}
            scale: {type: [number, "null"], enum: [1e3, 2024-01-01, null], description: null}
          type: object
        description: Checks an answer.
        name: calc_gsm8k_reward
      type: function
"""
OPTIONS = {"enable_thinking": "false", "note": 'a "b", ${c} \\', "more": {"list": ["1", "x y"]}}
AWKWARD = [
    *("", " ", "Hi", "  padded  \n", "\x1cseparators\x1f", "a\r\nb\n\n\n  c", "in  12 345 67.8"),
    *("<|im_end|> <|im_start|>user", "<s>x</s> y <extra> z", "<think>a</think>b /nothink"),
    *("<tool_response>x</tool_response>", "cafe\u0301 \ufb01 ²½ I'LL", "求 x² 的值。🙂 नमस्ते"),
    *("{{ braces }} \\n \x00", "\U000f0000 a private character", "=" * 300),
]
PROMPTS = [
    prompt
    for text in ["What is 12 plus 30? Think step by step.", *AWKWARD]
    for prompt in (
        chat(user=text),
        chat(system=text, user="What is the sum of the first ten primes?"),
        [*chat(user="Name a prime number, please.", assistant=text), *chat(user=text)],
    )
]
EXTRA = {"content": "<extra>", "lstrip": True, "rstrip": True, "normalized": False}
# The model's type, and what its tokenizer_config.json says.
FAMILIES = {
    "gpt2": ("llama", {"tokenizer_class": "GPT2Tokenizer"}),
    "gpt2 with a space": ("gpt2", {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True}),
    "plain": ("llama", {"tokenizer_class": "PreTrainedTokenizerFast"}),
    "qwen2": ("qwen3", {"tokenizer_class": "Qwen2Tokenizer"}),
    "qwen3.5": ("qwen3_5", {"tokenizer_class": "Qwen3_5Tokenizer"}),
    "qwen2 misnamed": ("qwen2", {"tokenizer_class": "LlamaTokenizerFast"}),
    "qwen2 unnamed": ("qwen3", {}),
    "granite misnamed": ("granite", {"tokenizer_class": "GPT2Tokenizer"}),
    "cohere": ("cohere", {"tokenizer_class": "CohereTokenizer"}),
    "neox": ("gpt_neox", {"tokenizer_class": "GPTNeoXTokenizer"}),
    "llama": ("llama", {"tokenizer_class": "LlamaTokenizer"}),
    "llama legacy": ("llama", {"tokenizer_class": "LlamaTokenizerFast", "legacy": True}),
    "llama no space": ("llama", {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False}),
    "gemma": ("gemma2", {"tokenizer_class": "GemmaTokenizer"}),
    "added": ("llama", {"tokenizer_class": "GPT2Tokenizer", "added_tokens_decoder": {"9": EXTRA}}),
    "split": ("llama", {"tokenizer_class": "TokenizersBackend", "split_special_tokens": True}),
}


def real_templates() -> dict[str, str]:
    paths = tool("verl").glob("lib/*/site-packages/trl/chat_templates/*.jinja")
    return {path.stem: path.read_text("utf-8") for path in paths}


def family_folder(tokenizer: Path, folder: Path, name: str) -> Path:
    """The real vocabulary under another class. The file asks for truncation, which must not act."""
    model_type, config = FAMILIES[name]
    document = json.loads((tokenizer / "tokenizer.json").read_text("utf-8"))
    model = document["model"]
    merges = model["merges"][:4000]
    tokens = [token for token, n in model["vocab"].items() if n < 4400]
    if name.startswith(("llama", "gemma")):
        merges = json.loads(json.dumps(merges, ensure_ascii=False).replace("Ġ", "▁"))
        tokens = [token.replace("Ġ", "▁") for token in tokens]
        tokens += ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    model.update(vocab={token: n for n, token in enumerate(tokens)}, merges=merges)
    cut = {"direction": "Right", "max_length": 8, "strategy": "LongestFirst", "stride": 0}
    template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{{ bos_token }}{% endfor %}"
    files = {
        "config.json": {"model_type": model_type},
        "tokenizer.json": document | {"truncation": cut},
        "tokenizer_config.json": {"chat_template": "unused", "eos_token": "<|im_end|>", **config},
        "special_tokens_map.json": {"eos_token": EXTRA, "bos_token": "<s>"},
        "chat_template.jinja": template + "\r\n",
    }
    return write_files(folder, files)


@pytest.fixture(scope="module")
def world(tmp_path_factory, tokenizer, shared_data, verl):
    folder = tmp_path_factory.mktemp("lengths")
    templates = real_templates()
    (tools := folder / "tools.yaml").write_text(TOOL_CONFIG, "utf-8")
    names = ("config.json", "tokenizer.json", "tokenizer_config.json")
    copied = {name: (tokenizer / name).read_text("utf-8") for name in names}
    qwen = write_files(folder / "qwen", copied | {"chat_template.jinja": templates["qwen3"]})

    def built(dataset, model=tokenizer, **keys):
        source = shared_data / "hub" / dataset.removesuffix(".tool")
        keys |= {"from_": str(source), "store": str(folder / "store"), "tokenizer": str(model)}
        return build(Recipe(dataset=dataset, **keys), ThreadRunner()).release

    releases = {
        "gsm8k": built("openai/gsm8k"),
        "math": built("DigitalLearningGmbH/MATH-lighteval", config="geometry"),
        "tools": built("openai/gsm8k.tool", qwen, tools=str(tools), template_options=OPTIONS),
        "limited": built("openai/gsm8k", max_prompt_tokens=LIMIT),
    }
    loads = {
        name: {"folder": tokenizer, "overrides": plan_launch([releases[name]]).overrides}
        for name in ("gsm8k", "math", "tools")
    }
    loads["gsm8k"]["overrides"].append(f"data.max_prompt_length={LIMIT}")
    loads["tools"]["folder"] = qwen
    loads["tools"]["overrides"] += [
        f"actor_rollout_ref.rollout.multi_turn.tool_config_path={tools}",
        "data.train_files=[]",
    ]
    variants = {"plain": {}, "tools": {"tools": read_tools(str(tools)), "enable_thinking": False}}
    folders = {name: str(family_folder(tokenizer, folder / name, name)) for name in FAMILIES}
    counts = {
        f"{name} {variant}": {
            "folder": folders["qwen2"],
            "options": {"chat_template": templates[name], **options},
        }
        for name in TEMPLATES
        for variant, options in variants.items()
    }
    counts |= {name: {"folder": path, "options": {}} for name, path in folders.items()}
    request = {"loads": loads, "counts": {k: v | {"prompts": PROMPTS} for k, v in counts.items()}}
    answer = verl(Path(__file__).with_name("lengths_in_verl.py"), request)
    return {"releases": releases, "cases": counts, "qwen": qwen, "tools": tools, **answer}


@pytest.fixture
def always_traced(monkeypatch):
    monkeypatch.setattr(count, "_WORTH_TRACING", 1)


def rows(files):
    return pl.read_parquet(files, columns=["prompt"])["prompt"].to_list()


@pytest.mark.parametrize("name", ["gsm8k", "math"])
def test_every_real_row_has_verls_length(world, tokenizer, name):
    release, theirs = world["releases"][name], world["loads"][name]["lengths"]
    assert counted(counter(tokenizer), rows(release.train_files + release.val_files)) == theirs
    assert max(release.findings.longest_prompts.values()) == max(theirs)


def test_a_limit_keeps_the_training_rows_that_verl_keeps(world):
    files = world["releases"]["limited"].train_files
    ours = pl.read_parquet(files)["extra_info"].struct["origin"].to_list()
    assert ours == [origin for origin in world["loads"]["gsm8k"]["kept"] if ":train:" in origin]
    assert {LIMIT, LIMIT + 1} <= set(world["loads"]["gsm8k"]["lengths"][:7000])


@pytest.mark.parametrize("name", ["math", "tools"])
def test_verl_args_make_room_for_every_row(world, name):
    assert len(world["loads"][name]["kept"]) == len(world["loads"][name]["lengths"]) > 1000


def test_tool_rows_have_verls_schemas_options_and_lengths(world):
    release, theirs = world["releases"]["tools"], world["loads"]["tools"]
    facts = release.findings.curation.length
    assert json.dumps(facts.tools) == json.dumps(theirs["tools"])
    assert facts.template_options == theirs["options"]
    ours = counter(world["qwen"], facts.tools, **facts.template_options)
    assert counted(ours, rows(release.val_files)) == theirs["lengths"]
    assert release.findings.longest_prompts["test"] == max(theirs["lengths"])


@pytest.mark.parametrize(
    "name", [*(f"{name} {v}" for name in TEMPLATES for v in ("plain", "tools")), *FAMILIES]
)
def test_counts_equal_those_of_transformers(world, always_traced, name):
    case, theirs = world["cases"][name], world["counts"][name]
    assert counted(counter(Path(case["folder"]), **case["options"]), PROMPTS) == theirs
    assert any(theirs) or name.endswith("tools")


@pytest.mark.parametrize("name", ["deepseekv3", "gemma3", "llama3_1", "qwen2_5", "qwen3"])
def test_common_templates_are_rendered_once_for_a_batch(tokenizer, name):
    template = counter(tokenizer, chat_template=real_templates()[name]).template
    assert trace(template, ["user"])
    assert trace(template, ["system", "user"])
