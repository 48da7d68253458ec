"""Builds from the Hub stand-in: pinning, access and outages."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.support.ports import closed_url
from tests.support.proxy import serve_proxy
from tests.support.stores import GSM8K, snapshot
from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_parquet

TOKEN = "hf_hunter2"


@pytest.fixture
def repo(hub):
    return gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(6), test=gsm8k_rows(2, start=1000))


@pytest.fixture
def build(cli, hub):
    return partial(cli, "build", GSM8K, "--json")


@pytest.fixture
def script(hub, tmp_path):
    """A repository with only a loading script, which must never run."""
    folder, trace = hub.root / GSM8K, tmp_path / "script-ran"
    folder.mkdir(parents=True)
    (folder / "gsm8k.py").write_text(f"open({str(trace)!r}, 'w').close()")
    yield folder
    assert not trace.exists()
    assert "gsm8k.py" not in hub.downloads


def use_endpoint(monkeypatch, hub, url):
    from huggingface_hub import constants

    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(hub.url, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)


def test_every_download_is_pinned_to_the_recorded_commit(build, hub, repo):
    (upstream,) = build().json["inputs"]
    assert (upstream["commit"], upstream["license"]) == (hub.sha(GSM8K), "mit")
    asked = {r.path.split("/")[5] for r in hub.requests if "/resolve/" in r.path}
    assert asked == {hub.sha(GSM8K)}


def test_a_local_copy_gives_the_hubs_version(build, repo):
    assert build().json["version"] == build("--from", repo, "--store", "other").json["version"]


def test_a_folder_named_like_the_dataset_does_not_shadow_the_hub(build, repo, tmp_path):
    gsm8k_repo(tmp_path / GSM8K, train=gsm8k_rows(1))
    assert build().json["splits"]["train"]["published"] == 6


def test_an_unchanged_rerun_downloads_and_writes_no_data(build, hub, repo, store):
    from huggingface_hub import constants

    build()
    shutil.rmtree(constants.HF_HUB_CACHE)
    hub.requests.clear()
    before = snapshot(store)
    assert build().json["status"] == "unchanged"
    assert hub.downloads == ["README.md"]
    assert snapshot(store) == before


def test_a_new_commit_is_seen_and_only_its_changed_file_is_downloaded(build, hub, repo):
    first = build().json
    gsm8k_repo(repo, train=gsm8k_rows(7), test=gsm8k_rows(2, start=1000))
    hub.requests.clear()
    assert build().json["version"] != first["version"]
    assert hub.downloads == ["main/train-00000-of-00001.parquet"]


def test_revision_chooses_a_ref_or_a_commit(build, hub, repo):
    gsm8k_repo(repo / ".standin/refs/pr/1", train=gsm8k_rows(3), test=gsm8k_rows(2, start=1000))
    commit = hub.sha(GSM8K, "refs/pr/1")
    for revision in ("refs/pr/1", commit):
        built = build("--revision", revision).json
        assert (built["inputs"][0]["commit"], built["splits"]["train"]["read"]) == (commit, 3)
    assert "has no revision 'v9'" in build("--revision", "v9").json["error"]


def test_a_gated_dataset_needs_a_token_which_is_shown_nowhere(build, repo, store, monkeypatch):
    (repo / ".standin").mkdir()
    (repo / ".standin" / "gated").touch()
    assert "is gated. Accept its terms on the Hub, and set HF_TOKEN" in build().json["error"]

    monkeypatch.setenv("HF_TOKEN", TOKEN)
    result = build()
    assert result.json["status"] == "published"
    assert TOKEN not in f"{result} {snapshot(store)}"


@pytest.mark.parametrize("stray", ["\N{RIGHT DOUBLE QUOTATION MARK}", "\x0b1"])
def test_a_mangled_token_is_named_but_not_quoted(build, repo, monkeypatch, stray):
    monkeypatch.setenv("HF_TOKEN", TOKEN + stray)
    result = build()
    assert "HF_TOKEN holds a character that no token has" in result.json["error"]
    assert TOKEN not in str(result)


@pytest.mark.parametrize("path", ["/api/datasets/", "README.md", "train-00000"])
def test_429_429_200_succeeds(build, hub, repo, path):
    hub.fail_next(429, 429, path=path)
    assert build().json["status"] == "published"
    assert [request.status for request in hub.requests].count(429) == 2


def test_a_503_for_a_files_content_is_retried(build, hub, repo, monkeypatch):
    with serve_proxy(hub.server_port) as proxy:
        use_endpoint(monkeypatch, hub, proxy.url)
        proxy.fail_next(503, method="GET", path="train-00000")
        assert build().json.get("status") == "published"
        assert not proxy.waiting


def test_a_refusal_is_not_retried(build, hub, repo):
    hub.fail_next(403, 403)
    assert "answered 403 for openai/gsm8k. Check HF_TOKEN." in build().json["error"]
    assert [request.status for request in hub.requests].count(403) == 1


@pytest.mark.parametrize("path", ["/api/datasets/", "train-00000"])
@pytest.mark.slow
def test_a_hung_hub_is_asked_twice_and_no_more(build, hub, repo, monkeypatch, path):
    monkeypatch.setattr("rlprep.pipelines.read.repos.hub.TIMEOUT_SECONDS", 1)
    with serve_proxy(hub.server_port) as proxy:
        use_endpoint(monkeypatch, hub, proxy.url)
        proxy.fail_next("hang", "hang", path=path)
        assert "did not answer for openai/gsm8k. To work offline" in build().json.get("error", "")


@pytest.mark.parametrize(
    ("outage", "cause"),
    [
        ("unreachable", "can't be reached"),
        ("failing", "answered 503"),
        ("offline", "HF_HUB_OFFLINE is set"),
        ("taken down", "it is private or was taken down"),
    ],
)
def test_an_older_cached_copy_never_stands_in(
    cli, build, hub, repo, store, monkeypatch, outage, cause
):
    version = build().json["version"]
    before = snapshot(store)
    with closed_url() as nowhere:
        if outage == "unreachable":
            use_endpoint(monkeypatch, hub, nowhere)
        elif outage == "failing":
            hub.fail_next(*[503] * 20)
        elif outage == "offline":
            monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        else:
            shutil.rmtree(repo)
        result = build()
    assert result.code == 1
    assert cause in result.json["error"]
    assert "To work offline, build from a local copy" in result.json["error"]
    assert snapshot(store) == before
    assert cli("show", GSM8K, "--json").json["version"] == version


def test_a_damaged_download_is_named_and_its_remedy_works(build, repo):
    from huggingface_hub import constants

    build("--store", "first")
    cached = next(Path(constants.HF_HUB_CACHE).rglob("train-*.parquet")).resolve()
    write_parquet(cached, gsm8k_rows(5))
    assert f"Delete {cached} and build again" in build().json["error"]
    cached.unlink()
    assert build().json["splits"]["train"]["published"] == 6


def test_a_script_only_repository_is_read_from_its_converted_parquet(build, hub, script):
    converted = script / ".standin/refs/convert/parquet"
    write_parquet(converted / "main/train/0000.parquet", gsm8k_rows(4))
    write_parquet(converted / "main/test/0000.parquet", gsm8k_rows(2, start=1000))
    write_parquet(converted / "socratic/train/0000.parquet", gsm8k_rows(9, start=50))
    built = build().json
    assert built["splits"]["train"]["read"] == 4
    assert built["inputs"][0]["commit"] == hub.sha(GSM8K, "refs/convert/parquet")


def test_a_script_only_repository_without_parquet_names_the_remedy(build, script):
    assert "Export the dataset to parquet, and give that to --from" in build().json["error"]
