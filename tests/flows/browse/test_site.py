"""The site's pages and rules of access, through FastAPI's test client."""

import csv
import io
import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from rlprep.flows.browse.app import create_app
from rlprep.flows.server.served import AUTH
from tests.support.stores import publish, snapshot
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

pytestmark = pytest.mark.slow

MARKUP = "\"'></textarea></pre><blink onclick=x>$\\text{<blink>}${{ 7 * 7 }}"
NAME = "/openai/gsm8k"
LATEST = f"{NAME}/latest"
OLD_STORE = Path(__file__).parents[2] / "fixtures" / "store-format-1"


def client(store, auth=None):
    return TestClient(create_app(str(store), auth=auth), base_url="http://127.0.0.1")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A store with two versions, which have markup in each text, and the first one's version."""
    folder = tmp_path_factory.mktemp("site")
    marked = {"question": f"How many? {MARKUP}", "answer": f"{MARKUP}\n#### 3"}
    versions = []
    for answer in 1, 2:
        rows = [marked, marked, gsm8k_row("Bad?", MARKUP), gsm8k_row(f"{MARKUP} Fixed?", answer)]
        copy = gsm8k_repo(folder / f"{answer}", train=rows + gsm8k_rows(28), test=gsm8k_rows(1, 99))
        (copy / "README.md").write_text(
            (copy / "README.md").read_text().replace("license: mit", "license: <blink>")
        )
        made = publish(copy, folder / "store", max_invalid=1, system=MARKUP, instruction=MARKUP)
        versions.append(made.release.manifest.version)
    return folder / "store", versions[0]


@pytest.fixture(scope="module")
def site(built):
    return client(built[0])


def test_dataset_text_stays_text_on_each_page_and_nothing_is_written(site, built):
    store, first = built
    before = snapshot(store)
    pages = ["", "/rows", "/rows/train/0", "/rejected", "/rejected/train/0", f"/rows?q={MARKUP}"]
    replies = [site.get(LATEST + page) for page in pages] + [site.get(f"{NAME}?before={first}")]
    replies.append(site.post(f"{LATEST}/rows/train/0", data={"response": MARKUP}))
    for reply in replies:
        assert reply.status_code == 200, reply.text
        assert "&lt;blink" in reply.text
        assert "<blink" not in reply.text
        assert not re.search(r'(src|href|action)="(\w+:|//)', reply.text)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert snapshot(store) == before


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("rows", 25),
        ("rows?split=train&page=2", 5),
        ("rows?split=test&q=&source=&where=", 1),
        ("rows?q=IS+27+plus", 1),
        ("rows?where=ground_truth == '3'", 2),
        ("rows?q=nowhere", 0),
        ("rows?reason=duplicate", 1),
        ("rejected", 2),
    ],
)
def test_the_url_chooses_the_rows(site, query, rows):
    reply = site.get(f"{LATEST}/{query}")
    assert (reply.status_code, reply.text.count('<article class="row">')) == (200, rows)


def test_the_next_page_keeps_the_search(site):
    page = site.get(f"{LATEST}/rows?q=plus+1&split=train").text
    assert 'href="?q=plus+1&amp;split=train&amp;page=2"' in page


def test_a_changed_row_shows_both_answers(site, built):
    page = site.get(f"{NAME}?before={built[1]}&after=latest").text
    assert "1 changed" in page
    assert "<del>1</del>" in page
    assert "<ins>2</ins>" in page


@pytest.mark.parametrize(("response", "score"), [("#### 3", 1), ("#### 4", 0), ("", 0)])
def test_a_response_is_scored(site, response, score):
    page = site.post(f"{LATEST}/rows/train/0", data={"response": response}).text
    assert re.search(f'id="score"[^>]*>{score}<', page)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 404) for path in ("/docs", "/openapi.json", "/openai/gsm9k", f"{NAME}/nothing")),
        *((f"{LATEST}/rows/{row}", 404) for row in ("train/30", "train/-1", "train/x", "dev/0")),
        (f"{LATEST}/rows/train/{10**30}", 404),
        (f"{LATEST}/rows/train/0/images/0", 404),
        (f"{LATEST}/rows?page=x", 400),
        (f"{LATEST}/rows?where=(", 400),
        (f"{LATEST}/rejected?reason=nothing", 400),
        (f"{NAME}?before=nothing", 404),
        (f"{NAME}?before=latest&kind=nothing", 400),
        ("/~/edits.csv/x/y/z", 404),
    ],
)
def test_an_error_is_a_page_with_its_status(site, path, status):
    reply = site.get(path)
    assert reply.status_code == status
    assert 'id="cause"' in reply.text
    assert "`" not in reply.text


def test_no_path_leaves_the_store(built, tmp_path):
    shutil.copytree(built[0] / "openai" / "gsm8k", tmp_path / "outside")
    (tmp_path / "store").mkdir()
    site = client(tmp_path / "store")
    assert "no release yet" in site.get("/").text
    for path in (
        "/%2e%2e/outside",
        "/%2e%2e/outside/latest/rows",
        "/..%2f/outside",
        "/a/b%00",
        "/~/static/%2e%2e/app.py",
        "/~/static/a%00",
    ):
        assert site.get(path).status_code == 404, path


def test_an_older_release_opens_by_its_tag():
    site = client(OLD_STORE)
    assert "paper" in site.get("/").text
    for page in "", "?before=paper", "/paper", "/paper/rows", "/paper/rejected", "/paper/review":
        assert site.get(NAME + page).status_code == 200, page


def test_a_damaged_release_says_so(built, tmp_path):
    store = shutil.copytree(built[0], tmp_path / "store")
    for shard in store.rglob("train*.parquet"):
        shard.write_bytes(b"x" * shard.stat().st_size)
    reply = client(store).get(f"{LATEST}/rows")
    assert reply.status_code == 502
    assert ".parquet" in reply.text


def test_formulas_stay_text_in_the_table_of_edits(site):
    mark = {"row_id": "a" * 32, "action": "fix", "answer": "=1+1", "note": "@note"}
    table = site.post("/~/edits.csv", json=[mark]).content.decode("utf-8-sig")
    assert list(csv.DictReader(io.StringIO(table))) == [
        mark | {"answer": "'=1+1", "note": "'@note"}
    ]
    refused = site.post("/~/edits.csv", json=[mark | {"row_id": "x"}])
    assert refused.status_code == 400
    assert "can't be used" in unescape(refused.text)


@pytest.mark.parametrize("headers", [{"origin": "http://example.test"}, {"host": "example.test"}])
def test_foreign_origins_and_rebound_names_are_refused(site, headers):
    assert site.get("/", headers=headers).status_code == 403


def test_the_password_is_asked_for_on_every_url(built):
    site = client(built[0], auth="me:sécret")
    for path in "/", NAME, "/~/static/site.js", "/~/report.css", "/nothing":
        for given in None, ("me", "wrong"):
            reply = site.get(path, auth=given)
            assert (reply.status_code, reply.headers["www-authenticate"][:5]) == (401, "Basic")
    assert site.get("/", headers={"authorization": "Basic a"}).status_code == 401
    assert site.get("/", auth=("me", "sécret"), headers={"host": "data.test"}).status_code == 200


def test_the_command_needs_a_password_beyond_loopback(cli, monkeypatch):
    monkeypatch.setattr("rlprep.flows.server.served.listen", pytest.fail)
    result = cli("browse", "--host", "0.0.0.0")
    assert result.code == 2
    assert AUTH in result.stderr
