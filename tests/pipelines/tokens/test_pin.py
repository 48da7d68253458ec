import pytest

from rlprep.pipelines.errors import DataError, ServiceError, TransientError, UsageError
from rlprep.pipelines.tokens.pin import pin_tokenizer
from tests.pipelines.tokens.tiny import tiny_tokenizer

MODEL = "acme/tiny"


def test_a_hub_model_is_pinned_to_its_newest_commit_without_its_weights(hub):
    tiny_tokenizer(hub.root / MODEL, "old", {"model.safetensors": "weights"})
    first = pin_tokenizer(MODEL)
    tiny_tokenizer(hub.root / MODEL, "newer")
    second = pin_tokenizer(MODEL)
    assert first.commit != second.commit == hub.sha(MODEL)
    assert second.document("tokenizer_config.json")["chat_template"] == "newer"
    assert set(hub.downloads) == {"tokenizer.json", "tokenizer_config.json"}


def test_a_revision_is_honoured(hub):
    tiny_tokenizer(hub.root / MODEL)
    assert pin_tokenizer(f"{MODEL}@{hub.sha(MODEL)}").commit == hub.sha(MODEL)
    with pytest.raises(DataError, match="has no revision 'v9'"):
        pin_tokenizer(f"{MODEL}@v9")


def test_an_outage_is_not_answered_from_the_cache(hub):
    tiny_tokenizer(hub.root / MODEL)
    pin_tokenizer(MODEL)
    hub.fail_next(503, path="/models/")
    with pytest.raises(TransientError, match="answered 503 for the tokenizer acme/tiny"):
        pin_tokenizer(MODEL)


def test_a_wrong_name_is_explained(hub, tmp_path):
    with pytest.raises(ServiceError, match="has no model acme/tiny"):
        pin_tokenizer(MODEL)
    with pytest.raises(UsageError, match="neither a folder nor a Hub model"):
        pin_tokenizer(str(tmp_path / "missing"))
    with pytest.raises(DataError, match=r"it has no tokenizer\.json"):
        pin_tokenizer(str(tmp_path))


def test_the_digest_follows_the_tokenizer_and_not_the_models_size(tmp_path):
    def digest(name, template, layers):
        files = {"config.json": {"model_type": "llama", "layers": layers}}
        folder = tiny_tokenizer(tmp_path / name, template, files)
        return pin_tokenizer(str(folder)).pinned()["digest"]

    assert digest("small", "a", 1) == digest("large", "a", 9) != digest("other", "b", 1)
