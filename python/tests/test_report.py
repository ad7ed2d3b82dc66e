"""Explanations, and the report in a real browser."""

import json
import os
import shutil

import pytest
from numpy.testing import assert_allclose
from selenium import webdriver

from conftest import every_method, grades, shop
from supertml import SuperTMLClassifier, SuperTMLRegressor

SCRIPT = '"><script>document.title="ran"</script><img src=x>'


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    assert chromium and driver, "these tests need Chromium and chromedriver on PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@every_method
@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_is_whole_inert_and_fits_the_window(browser, method, width, tmp_path):
    X, amount = shop(150)
    X = X.replace({"red": SCRIPT}).rename(columns={"colour": SCRIPT, "items": "a_very_long_name_" * 8})
    y = grades(amount, 3).replace({"top": SCRIPT}).rename(f"{SCRIPT} y")
    path = (
        SuperTMLClassifier(**method)
        .fit(X[:90], y[:90])
        .report(X[90:], y[90:], tmp_path / "r.html", train=(X[:90], y[:90]))
    )

    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(path.as_uri())
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {it["params"]["request"]["url"] for it in events if it["method"] == "Network.requestWillBeSent"}
    assert {url for url in asked if not url.startswith("data:")} == {path.as_uri()}
    assert browser.get_log("browser") == []

    def ask(expression):
        return browser.execute_script(f"return {expression}")

    assert browser.title == f"{SCRIPT} y: SuperTML report" and ask("document.scripts.length") == 0
    assert SCRIPT in ask("document.querySelector('.confusion').textContent")
    assert (
        ask("[...document.images].filter(image => image.naturalWidth > 0).length")
        == ask("document.images.length")
        == 25
    )
    assert ask("document.querySelectorAll('svg').length") == 3
    assert ask("document.documentElement.scrollWidth") <= width


@every_method
def test_contributions_add_up(method):
    X, amount = shop(100)
    model = SuperTMLClassifier(**method, positive="top").fit(X, grades(amount, 2))
    explained = model.explain(X[:5])
    assert explained.columns == list(X) and set(explained.classes) == {"top"}
    assert_allclose(explained.base + explained.contributions.sum(axis=1), model.predict_proba(X[:5])[:, 1])
    assert SuperTMLRegressor(**method).fit(X, amount).explain(X[:5]).classes is None
