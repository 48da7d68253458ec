"""The report, in Chromium."""

from pathlib import Path

import pytest

from tests.support.hub import serve_hub
from tests.support.stores import publish
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows


@pytest.fixture(scope="module")
def witness(tmp_path_factory):
    """The server that hostile rows point to."""
    with serve_hub(tmp_path_factory.mktemp("witness")) as server:
        yield server


@pytest.fixture(scope="module")
def attack(witness):
    return (
        f'"></code></pre></title></svg><script>document.title="taken"</script>'
        f'<img src="{witness.url}/img"><style>@import "{witness.url}/css"</style>'
        f'<meta http-equiv="refresh" content="0;url={witness.url}">{{{{ 7 * 7 }}}} &lt;'
    )


@pytest.fixture(scope="module")
def hostile(attack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    rows = [gsm8k_row(attack, 1), gsm8k_row("\u202eevil\x00", 2), gsm8k_row("w" * 5000, "9" * 99)]
    copy = gsm8k_repo(
        folder / "copy",
        train=[*rows, rows[0], gsm8k_row("Unscorable?", attack)],
        test=gsm8k_rows(2),
    )
    card = copy / "README.md"
    card.write_text(card.read_text().replace("license: mit", f"license: '{attack}'"))
    return Path(publish(copy, folder / "store", max_invalid=1).release.report_url)


def emulate(browser, width=1280, scheme="light"):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def test_dataset_text_stays_text_and_nothing_is_requested(browser, hostile, attack, witness):
    browser.get(hostile.as_uri())
    # The licence, a sample row and its duplicate. The invalid answer is quoted only in part.
    assert browser.text.count(attack) == 3
    assert "ground_truth was not found" in browser.text
    assert "\\u202eevil\\x00" in browser.text
    assert browser.title.startswith("openai/gsm8k@")
    assert browser.find_elements("css selector", "script, body :is(img, style, meta)") == []
    assert browser.requests() == [hostile.as_uri()]
    assert (browser.errors(), witness.requests) == ([], [])


def test_the_policy_would_stop_markup_that_got_through(browser, hostile, witness, tmp_path):
    leak = f'<script>document.title="taken"</script><img src="{witness.url}/img"><main>'
    page = tmp_path / "leaky.html"
    page.write_text(hostile.read_text("utf-8").replace("<main>", leak), "utf-8")
    browser.get(page.as_uri())
    assert browser.title != "taken"
    assert witness.requests == []
    assert sum("Content Security Policy" in error for error in browser.errors()) == 2


def test_it_fits_a_phone_whatever_the_text(browser, hostile):
    emulate(browser, width=340)
    browser.get(hostile.as_uri())
    too_wide = """
        for (const details of document.querySelectorAll("details")) details.open = true;
        return [...document.querySelectorAll("html, article, figure")]
            .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText);
    """
    assert browser.execute_script(too_wide) == []


def test_it_follows_a_light_or_dark_theme(browser, hostile):
    browser.get(hostile.as_uri())
    colours = []
    for scheme in "light", "dark":
        emulate(browser, scheme=scheme)
        colours.append(browser.execute_script("return getComputedStyle(document.body).color"))
    assert colours == ["rgb(27, 32, 40)", "rgb(230, 233, 238)"]


def test_real_math_shows_its_provenance_funnel_plots_and_rows(browser, rlprep, real_hub):
    name = "DigitalLearningGmbH/MATH-lighteval"
    built = rlprep("build", name, "--json", env=real_hub.env).json
    emulate(browser)
    browser.get(Path(built["report"]).as_uri())
    train = built["splits"]["train"]
    for fact in built["version"], real_hub.sha(name), "mit", "\\boxed{}", "repeats train row":
        assert fact in browser.text
    funnel = browser.find_elements("css selector", ".bars")[0].text
    assert f"{train['published']:,}" in funnel
    assert all(reason in funnel for reason in train["rejected"])
    bars = browser.find_elements("css selector", ".histogram rect")
    assert len(bars) > 20
    assert all(bar.rect["width"] > 1 and bar.rect["height"] > 1 for bar in bars[:10])
    assert browser.errors() == []
