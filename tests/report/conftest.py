import csv
import io
import shutil
from pathlib import Path

import pytest
from helpers import recorded_warnings
from playwright.sync_api import expect, sync_playwright

import sparsewords as sw

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Report:
    """A page of Playwright's, with what a reader does on a report."""

    def __init__(self, page, folder):
        self._page = page
        self._folder = folder
        self._written = 0

    def __getattr__(self, name):
        return getattr(self._page, name)

    def open(self, path):
        self.goto(path.as_uri())
        expect(self.locator("h1")).to_be_visible()
        return self

    def show(self, model, **options):
        self._written += 1
        path = self._folder / f"report-{self._written}.html"
        with recorded_warnings():
            sw.write_report(model, path, **options)
        return self.open(path)

    def visit(self, state):
        self.goto(self.url.partition("#")[0] + f"#view={state}")

    def go(self, title):
        self.locator("nav").get_by_text(title).click()
        expect(self.locator("[aria-current]")).to_contain_text(title)

    def on_a_phone(self):
        self.set_viewport_size({"width": 360, "height": 640})
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def choose(self, menu, option):
        self.get_by_role("combobox", name=menu).select_option(label=option)

    def figure(self, heading):
        return self.locator(".card").filter(has=self._page.get_by_role("heading", name=heading)).first

    def saved(self, button):
        with self.expect_download() as download:
            button.click()
        return Path(download.value.path())

    def rows_of(self, part):
        """What the CSV button of a part of the page saves."""
        text = self.saved(part.get_by_role("button", name="Save as CSV").last).read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def report(chromium, tmp_path):
    """It fails the test if the page has an error, asks the network for anything, or runs a user's text."""
    context = chromium.new_context(offline=True)
    page = context.new_page()
    faults = []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield Report(page, tmp_path)
    assert page.evaluate("window.hacked") is None
    assert not faults
    context.close()
