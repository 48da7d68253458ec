"""Imitates the tokenizer classes for which transformers 5 ignores part of `tokenizer.json`.

It takes only the vocabulary and the merges, and builds the rest from the class. The counts can
differ: SmolLM2's file splits digits, and its class, GPT-2's, does not.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_GENERIC_CLASSES = {None, "TokenizersBackend", "PreTrainedTokenizer", "PythonBackend"}
# For these model types, transformers ignores the class that the files name.
_GENERIC_MODELS = frozenset(
    {"arctic", "chameleon", "chatlm", "deepseek_ocr", "deepseek_ocr2", "deepseek_v2"}
    | {"deepseek_v3", "deepseek_v4", "deepseek_vl", "deepseek_vl_hybrid", "deepseek_vl_v2", "fuyu"}
    | {"glm", "glm4", "glm4_moe", "glm4_moe_lite", "glm4v", "glm4v_moe", "glm_image", "glmasr"}
    | {"got_ocr2", "granite", "granitemoe", "granitemoehybrid", "granitemoeshared", "h2ovl_chat"}
    | {"hyperclovax_vlm", "internlm2", "jamba", "janus", "llava", "llava_next", "minicpmv"}
    | {"minicpmv4_6", "minimax_m2", "ministral", "ministral3", "mistral", "mistral3", "mixtral"}
    | {"molmo", "molmo2", "nemotron", "nvfp4", "olmo3", "olmo_hybrid", "opencua", "openvla"}
    | {"phi3", "phi3_v", "phimoe", "pixtral", "step3_vl", "step3p5", "vipllava", "voxtral"}
)
# If the files name no class, it is chosen by the prefix of the model type.
_USUAL_CLASSES = {
    "qwen3_5": "Qwen3_5Tokenizer",
    "qwen": "Qwen2Tokenizer",
    "gemma": "GemmaTokenizer",
    "cohere": "CohereTokenizer",
    "gpt2": "GPT2Tokenizer",
    "gpt_neox": "GPTNeoXTokenizer",
}

_NFC = {"type": "NFC"}
_END = "<|endoftext|>"
_QWEN_WORDS = {
    "Qwen2Tokenizer": r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+",
    "Qwen3_5Tokenizer": r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+",
}


@dataclass(frozen=True)
class Family:
    normalizer: Json | None
    pre_tokenizer: Json
    special_tokens: Mapping[str, str]
    """The class's default special tokens, which the files may override."""
    bpe: Json = field(default_factory=dict)

    def rebuilt(self, document: Json) -> Json:
        """Return `tokenizer.json` as this class would rebuild it."""
        learned = {key: document["model"][key] for key in ("vocab", "merges")}
        return document | {
            "added_tokens": [],
            "normalizer": self.normalizer,
            "pre_tokenizer": self.pre_tokenizer,
            "model": {"type": "BPE", **learned, **self.bpe},
        }


def class_name(config: Json, model: Json) -> str | None:
    """Return the class that `AutoTokenizer` picks, or None if it uses `tokenizer.json` as is."""
    kind = str(model.get("model_type"))
    usual = next((name for start, name in _USUAL_CLASSES.items() if kind.startswith(start)), None)
    named = config.get("tokenizer_class") or model.get("tokenizer_class") or usual
    name = str(named).removesuffix("Fast") if named else None
    if "auto_map" not in config:
        if kind in _GENERIC_MODELS:
            return None
        if kind == "qwen2":
            return usual
    return None if name in _GENERIC_CLASSES else name


def family(name: str | None, config: Json) -> Family | None:
    """Return how this class rebuilds the tokenizer, or None if it is not known to."""
    prefix_space = config.get("add_prefix_space")
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": bool(prefix_space),
        "trim_offsets": True,
        "use_regex": True,
    }
    fallback = {"fuse_unk": True, "byte_fallback": True}
    match name:
        case "GPT2Tokenizer":
            return Family(None, byte_level, _named(unk=_END, bos=_END, eos=_END))
        case "GPTNeoXTokenizer":
            return Family(_NFC, byte_level, _named(unk=_END, bos=_END, eos=_END, pad="<|padding|>"))
        case "Qwen2Tokenizer" | "Qwen3_5Tokenizer":
            pattern = (
                r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?"
                + _QWEN_WORDS[name]
                + r"[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
            )
            steps = _split({"Regex": pattern}, "Isolated"), byte_level | {"use_regex": False}
            return Family(_NFC, _sequence(*steps), _named(unk=_END, eos=_END, pad=_END))
        case "CohereTokenizer":
            digits = {"type": "Digits", "individual_digits": True}
            tokens = _named(unk="<UNK>", bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>")
            tokens |= _named(pad="<PAD>", cls="<CLS>", sep="<SEP>", mask="<MASK_TOKEN>")
            return Family(_NFC, _sequence(digits, byte_level), tokens)
        case "LlamaTokenizer":
            scheme = "always" if config.get("legacy") else "first"
            metaspace = {
                "type": "Metaspace",
                "replacement": "▁",
                "prepend_scheme": "never" if prefix_space is False else scheme,
                "split": False,
            }
            return Family(None, metaspace, _named(unk="<unk>", bos="<s>", eos="</s>"), fallback)
        case "GemmaTokenizer":
            return Family(
                {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
                _split({"String": " "}, "MergedWithPrevious"),
                _named(unk="<unk>", bos="<bos>", eos="<eos>", pad="<pad>", mask="<mask>"),
                fallback | {"unk_token": "<unk>"},
            )
    return None


def _named(**tokens: str) -> dict[str, str]:
    return {f"{name}_token": text for name, text in tokens.items()}


def _split(pattern: Json, behavior: str) -> Json:
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": False}


def _sequence(*steps: Json) -> Json:
    return {"type": "Sequence", "pretokenizers": list(steps)}
