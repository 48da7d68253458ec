"""Every link in the documentation leads somewhere, and every path that it names exists."""

import re
from pathlib import Path

import pytest

from tests.support.parts import CHECKOUT

README = CHECKOUT / "README.md"
DOCS = sorted((CHECKOUT / "docs").rglob("*.md"))
PAGES = [README, *DOCS, *sorted((CHECKOUT / ".agents").rglob("*.md"))]
FOLDERS = (
    ".agents .ci benchmarks docker docs flows pipelines requirements schemas src tests trainer"
)
PATH = re.compile(rf"(?<![\w./-])(?:\./)?((?:{'|'.join(FOLDERS.split())})/[\w./*<>-]*)")
# The reader creates this file.
NOT_IN_THE_CHECKOUT = {"docker/.env"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[str]:
    found = re.findall(r'\]\(([^)]+)\)|src="([^"]+)"', re.sub(r"`[^`]*`", "", prose(page)))
    return [link for pair in found for link in pair if link and "://" not in link]


def broken_links(page: Path) -> list[str]:
    def resolves(link: str) -> bool:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in links(page) if not resolves(link)]


def missing_paths(page: Path) -> list[str]:
    """A part in angle brackets, such as `<split>`, stands for any name."""
    paths = {path.rstrip("./") for path in PATH.findall(page.read_text())} - NOT_IN_THE_CHECKOUT
    return sorted(path for path in paths if not any(CHECKOUT.glob(re.sub(r"<\w+>", "*", path))))


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


@each_page
def test_every_repository_path_exists(page):
    assert missing_paths(page) == []


def test_the_readme_links_to_every_page():
    assert set(DOCS) - {CHECKOUT / link for link in links(README)} == set()


def test_a_wrong_link_anchor_or_path_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# A `b_c`, d\n[1](#a-b_c-d) [2](page.md#e) [3](gone.md) [4](https://example.org)\n"
        "```sh\n# e\n```\n`pipelines/build.py`, `pipelines/<name>.py` and `pipelines/gone.py`."
    )
    assert broken_links(page) == ["page.md#e", "gone.md"]
    assert missing_paths(page) == ["pipelines/gone.py"]
