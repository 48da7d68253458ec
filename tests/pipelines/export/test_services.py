from types import SimpleNamespace

import pytest

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.export.verl.services import Judge, service_keywords
from rlprep.pipelines.kinds import kind_for


def needs(judge=None, **scorers):
    release = SimpleNamespace(manifest=SimpleNamespace(scorers=scorers))
    return service_keywords([release], judge or Judge())


def test_our_code_scorer_gets_the_sandbox_and_each_note_shows_once():
    keywords, notes = needs(one="code", two="code,number")
    assert list(keywords) == ["sandbox_fusion_url", "memory_limit_mb"]
    assert notes == [kind_for("code").training_note]


def test_only_code_rows_bring_the_warnings_about_verls_scorer():
    assert needs(numina_aops_forum="stock")[1] == []
    notes = needs(codecontests="stock")[1]
    assert notes[0] == kind_for("stock").training_note
    assert "unguarded" in notes[1]


def test_the_judge_is_named_and_its_key_is_not(monkeypatch):
    monkeypatch.setenv("RLPREP_JUDGE_API_KEY", "hunter2")
    found = needs(Judge("http://127.0.0.1:8000/v1", "7"), essays="judge")
    assert found[0] == {"judge_endpoint": '"http://127.0.0.1:8000/v1"', "judge_model": '"7"'}
    assert "hunter2" not in str(found)
    with pytest.raises(UsageError, match="No release has judged rows"):
        needs(Judge(model="7"), sums="number")


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@127.0.0.1/v1", "http://127.0.0.1/v1?key=hunter2", "hunter2"]
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(url):
    with pytest.raises(UsageError) as caught:
        Judge(url)
    assert "hunter2" not in str(caught.value)
