"""Every view of each kind of report, in headless Firefox. Playwright can drive only its own build of that browser."""

import shutil

import pytest

import sparsewords as sw

driver = pytest.importorskip("marionette_driver", reason="Mozilla's driver needs Python 3.12 or earlier")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs Firefox on the PATH")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    offline = {"network.dns.disabled": True}
    workspace = str(tmp_path_factory.mktemp("firefox"))
    browser = driver.marionette.Marionette(
        bin=FIREFOX, headless=True, port=0, prefs=offline, workspace=workspace, gecko_log=workspace
    )
    browser.start_session()
    browser.timeout.implicit = 10
    yield browser
    browser.cleanup()
    browser.instance = None  # Otherwise the driver cleans up again when it is collected, and fails.


def show(firefox, model, folder):
    sw.write_report(model, folder / "report.html")
    firefox.navigate((folder / "report.html").as_uri())


def find(firefox, selector):
    return firefox.find_elements(driver.By.CSS_SELECTOR, selector)


@pytest.mark.parametrize("kind", ["vectors", "classifier", "study"])
def test_every_view_is_drawn_and_fits_a_narrow_window(kind, firefox, request, tmp_path):
    show(firefox, request.getfixturevalue(kind), tmp_path)
    firefox.set_window_rect(width=500, height=700)
    headings = set()
    titles = [tab.text for tab in find(firefox, "nav a")]
    for at, title in enumerate(titles):
        find(firefox, "nav a")[at].click()
        driver.Wait(firefox).until(lambda _, title=title: find(firefox, "[aria-current]")[0].text == title)
        headings.add(find(firefox, "h1")[0].text)
        assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert len(headings) == len(titles) >= 3


def test_dark_mode_and_show_all_are_remembered(firefox, vectors, tmp_path):
    def colours():
        return [find(firefox, "body")[0].value_of_css_property(name) for name in ("color", "background-color")]

    show(firefox, vectors, tmp_path)
    before = colours()
    find(firefox, "#theme")[0].click()
    after = colours()
    assert len({*before, *after}) == 4
    find(firefox, ".grid + button")[0].click()
    firefox.refresh()
    assert colours() == after
    find(firefox, ".grid h2 a")[0].click()
    assert find(firefox, ".bars")
    firefox.go_back()
    assert len(find(firefox, ".grid .card")) == 40
