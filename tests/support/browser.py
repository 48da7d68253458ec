"""The system's Chromium, headless, and unable to reach anything but loopback and files."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from selenium.common import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
)
from selenium.webdriver import Chrome, ChromeOptions, ChromeService
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.ports import LOOPBACK

_WAIT_SECONDS = 60
_REDRAWN = (
    StaleElementReferenceException,
    ElementClickInterceptedException,
    ElementNotInteractableException,
)
_FLAGS = (
    "--headless",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    # This holds for numeric addresses too.
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
    "--window-size=1280,900",
)


class Browser(Chrome):
    @property
    def text(self) -> str:
        return self.execute_script("return document.body?.innerText ?? ''")

    def wait_for_text(self, text: str) -> None:
        WebDriverWait(self, _WAIT_SECONDS, 0.1).until(
            lambda _: text in self.text, f"{text!r} never appeared"
        )

    def on(self, by: str, selector: str, action: Callable[[WebElement], object]):
        """Act on an element once it is there, and find it anew if the page redraws it meanwhile."""
        wait = WebDriverWait(self, _WAIT_SECONDS, 0.1, _REDRAWN)
        return wait.until(lambda _: [action(self.find_element(by, selector))], selector)[0]

    def link(self, by: str, selector: str) -> str:
        return self.on(by, selector, lambda found: found.get_attribute("href"))

    def click(self, by: str, selector: str) -> None:
        self.on(by, selector, WebElement.click)

    def type(self, by: str, selector: str, *keys: str) -> None:
        self.on(by, selector, lambda found: found.send_keys(*keys))

    def requests(self) -> list[str]:
        """The URLs that pages have asked for since the last call, answered or not."""
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]

    def errors(self) -> list[str]:
        """The console's errors since the last call. A breach of a page's policy is one."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]


def start_browser(profile: Path) -> Browser:
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.fail("chromedriver is not on PATH. Run `make tools`.", pytrace=False)
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in (*_FLAGS, f"--user-data-dir={profile}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root with it on.
    # Given a driver, Selenium never runs its manager, which downloads and reports usage.
    return Browser(options, ChromeService(driver))


@pytest.fixture(scope="module")
def _chromium(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    with start_browser(tmp_path_factory.mktemp("chromium")) as chromium:
        yield chromium


@pytest.fixture
def browser(_chromium: Browser) -> Browser:
    """A blank page, with nothing in its logs."""
    _chromium.get("about:blank")
    _chromium.requests()
    _chromium.errors()
    return _chromium
