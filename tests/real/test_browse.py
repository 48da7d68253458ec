"""`rlprep browse`, in Chromium."""

import signal

from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from rlprep.api.auditing import audit
from rlprep.api.release import load
from tests.support.stores import GSM8K, publish
from tests.support.upstream import gsm8k_repo, gsm8k_rows


def test_a_reader_finds_tries_and_marks_rows_and_builds_with_the_table(rlprep, browser, tmp_path):
    copy = gsm8k_repo(tmp_path / "copy", train=gsm8k_rows(30), test=gsm8k_rows(2, start=1000))
    store, table = tmp_path / "store", tmp_path / "edits.csv"
    publish(copy, store)
    audit(GSM8K, store=store, sample=2, save=True)
    server = rlprep.start("browse", "--store", store, "--port", "0")
    url = server.stdout.readline().strip()
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)

    def press(selector, *keys, then):
        browser.type(By.CSS_SELECTOR, selector, *keys, Keys.ENTER)
        browser.wait_for_text(then)

    browser.get(url)
    browser.switch_to.active_element.send_keys(Keys.TAB)
    assert browser.switch_to.active_element.text == "Skip to the content"
    press("tbody a", then="data.train_files")
    assert "An even guess earns" in browser.text
    press("[data-copy]", then="Copied")
    press(".tabs [href$=rows]", then="1\u201325 of 32")
    press("[value=ban]", then="Banned")
    press("[rel=next]", then="26\u201332 of 32")
    press("[value=ban]", then="Banned")
    press("[name=q]", "is 7 plus", then="1\u20131 of 1")
    press(".row h2 a", then="Try a response")
    browser.type(By.NAME, "response", "Add them.\n#### 8")
    press("#try button", then="Answer read")
    assert browser.find_element(By.ID, "score").text == "1"
    press(".mark summary", then="Right answer")
    browser.type(By.NAME, "note", "=1+1")
    press("[name=answer]", "-5", then="Answer fixed to -5")
    press(".tabs [href$=review]", then="Your marks")
    browser.wait_for_text("train 25")
    press("#marks li:nth-child(2) button", then="Review 2")
    browser.click(By.ID, "download")
    WebDriverWait(browser, 60, 0.1).until(lambda _: table.exists() and table.stat().st_size)

    assert browser.errors() == []
    assert all(each.removeprefix("blob:").startswith(url) for each in browser.requests())
    server.send_signal(signal.SIGINT)
    assert (*server.communicate(timeout=60), server.returncode) == ("", "", 0)

    assert ",fix,'-5,'=1+1" in table.read_text()
    publish(copy, store, edits=str(table))
    release = load(GSM8K, store=store)
    assert release.rejected().collect()["reason"].to_list() == ["banned"]
    assert release.scan().collect()["reward_model"][6]["ground_truth"] == "-5"
