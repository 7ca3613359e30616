"""Pages of real size in Chromium, Firefox and WebKit, on a phone's screen and on a desktop's."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from helpers import recorded_warnings

import sparsewords as sw

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
KINDS = ("vectors", "classifier", "long", "short")
WIDTHS = (390, 1280)
HEIGHT = 800
MOST_TABS = 30
RETURNS = 10

# --- The models: 300 dimensions, 77 long labels, and 70 themes of long texts and of short ones.

WORDS = ["".join(parts) for parts in product(*[[a + b for a in "bdkmrt" for b in "aiu"]] * 3)]


def text_of(random, subject, length):
    return " ".join(WORDS[12 * subject + at] for at in random.integers(12, size=length))


def large_vectors(random):
    matrix = random.random((3600, 300)) ** 4 * (random.random((3600, 300)) < 0.08) + 2 * np.tile(np.eye(300), (12, 1))
    history = [{"fraction": step / 50, "loss": 2 + 1 / step, "sparsity": 0.5} for step in range(1, 51)]
    return sw.WordVectors(WORDS[:3600], matrix, metadata={"training": {"history": history, "tokens": 17_000_000}})


def large_classifier(random):
    names = [f"balance_not_updated_after_cheque_or_cash_deposit_{WORDS[number]}" for number in range(77)]

    def rows(count):
        labels = np.arange(count) % 77
        subjects = np.where(random.random(count) < 0.1, labels ^ 1, labels)
        return [text_of(random, subject, 8) for subject in subjects], [names[label] for label in labels]

    return sw.train_classifier(*rows(1540), dim=40, epochs=4, threads=1), rows(770)


def long_study(random):
    parties = ["Democratic", "Republican", "Democratic-Republican", "Democratic", "Republican", "Whig"]
    rows = [
        {
            "year": 1790 + number,
            "president": f"President {WORDS[number // 6]}",
            "party": parties[number // 6 % 6],
            "text": "\n".join(text_of(random, subject, 25) for subject in random.integers(70, size=10)),
        }
        for number in range(240)
    ]
    return sw.find_themes(rows, themes=70, phrases=False, language="none")


def short_study(random):
    def rows(subjects):
        return [
            {"channel": ["mail", "chat", "telephone"][at % 3], "text": text_of(random, at % subjects, 6)}
            for at in range(20 * subjects)
        ]

    return sw.find_themes(rows(68), themes=68, phrases=False, language="none").apply(rows(70))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    random = np.random.default_rng(0)
    paths = {kind: tmp_path_factory.mktemp(kind) / "page.html" for kind in KINDS}
    with recorded_warnings():
        classifier, data = large_classifier(random)
        sw.write_report(classifier, paths["classifier"], data=data)
        for kind, make in (("vectors", large_vectors), ("long", long_study), ("short", short_study)):
            sw.write_report(make(random), paths[kind])
    return paths


# --- The browsers, each behind the same few methods. A script is the body of an async function of `argument`.

PRELUDE = """
    const all = (selector) => [...document.querySelectorAll(selector)];
    const until = async (test) => { while (!test()) await new Promise((done) => setTimeout(done, 5)); };
    const arrival = (act) => new Promise((done) => (addEventListener("popstate", done, { once: true }), act()));
    const visit = async (hash) => { await arrival(() => (location.hash = `${hash}&visit=${Math.random()}`)); };
"""


class Chromium:
    def __init__(self, browser):
        self.page = browser.new_context(offline=True).new_page()

    def open(self, path, width):
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto("about:blank")
        self.page.goto(path.as_uri())

    def run(self, script, argument=None):
        return self.page.evaluate(f"async (argument) => {{ {PRELUDE} {script} }}", argument)

    def click(self, selector):
        self.page.click(selector)


class Framed:
    """The windows of Firefox and WebKit cannot be as narrow as a phone, so the page is in a frame."""

    def __init__(self, driver, enter_frame, **script_options):
        self._driver = driver
        self._enter_frame = enter_frame
        self._script_options = script_options
        driver.set_window_rect(width=1400, height=HEIGHT + 180)

    def open(self, path, width):
        holder = path.with_name(f"{width}.html")
        holder.write_text(f'<iframe src="{path.name}" width="{width}" height="{HEIGHT}" style="border:0"></iframe>')
        (getattr(self._driver, "navigate", None) or self._driver.get)(holder.as_uri())
        self._enter_frame(0)

    def run(self, script, argument=None):
        call = f"""
            const [argument, done] = [arguments[0][0], arguments[1]];
            (async () => {{ {PRELUDE} {script} }})().then((value) => done([value]), (error) => done(`${{error}}`));
        """
        # Marionette takes a list of arguments, and Selenium each by itself.
        arguments = [[argument]] if self._script_options else [argument]
        outcome = self._driver.execute_async_script(call, arguments, **self._script_options)
        assert isinstance(outcome, list), outcome
        return outcome[0]

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()


@contextmanager
def firefox(folder):
    marionette = pytest.importorskip("marionette_driver.marionette", reason="it needs Python 3.12 or earlier")
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("needs Firefox on the PATH")
    # Browsers slow down a page that changes its address hundreds of times in a few seconds, as no reader does.
    settings = {"network.dns.disabled": True, "dom.navigation.navigationRateLimit.count": 0}
    driver = marionette.Marionette(
        bin=program, headless=True, port=0, prefs=settings, workspace=folder, gecko_log=folder
    )
    try:
        driver.start_session()
        yield Framed(driver, driver.switch_to_frame, sandbox=None)
    finally:
        driver.cleanup()
        driver.instance = None  # Otherwise the driver cleans up again when it is collected, and fails.


@contextmanager
def webkit(folder):
    from selenium import webdriver

    program = (shutil.which("Xvfb") and shutil.which("WebKitWebDriver")) or pytest.skip(
        "needs WebKitWebDriver and Xvfb"
    )
    with ExitStack() as stack:
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1500x1100x24"]
        screen = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(screen.terminate)
        environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}", "HOME": folder}
        service = webdriver.WebKitGTKService(program, env=environment | {"WEBKIT_DISABLE_COMPOSITING_MODE": "1"})
        driver = stack.enter_context(webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service))
        yield Framed(driver, driver.switch_to.frame)


@pytest.fixture(scope="module", params=["chromium", "firefox", "webkit"])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("chromium"))
        return
    with {"firefox": firefox, "webkit": webkit}[request.param](str(tmp_path_factory.mktemp("browser"))) as opened:
        yield opened


def opened(browser, path, width):
    browser.open(path, width)
    browser.run("""
        await until(() => all("h1").length);
        window.faults = [];
        addEventListener("error", (event) => faults.push(event.message));
    """)
    return browser


# --- The tests.

CRAWL = """
    const paramsOf = (hash) => new URLSearchParams(hash.slice(1));
    const shape = (hash) => `${paramsOf(hash).get("view")} ${[...paramsOf(hash).keys()].sort()}`;
    const found = new Map();
    const add = (hash) => found.has(shape(hash)) || found.set(shape(hash), hash);
    const tabs = all("nav a").map((tab) => tab.getAttribute("href"));
    tabs.forEach(add);
    for (const hash of found.values()) {
        if ([...paramsOf(hash).keys()].length > (tabs.includes(hash) ? 9 : 2)) continue;
        await visit(hash);
        const links = all("main a[href]").map((link) => link.getAttribute("href"));
        links.filter((link) => !link.includes("visit=")).forEach(add);
        if (tabs.includes(hash) && all("input[name=q]").length) add(`${hash}&q=zzz`);
    }
    return [...found.values()];
"""
# Links alone do not lead to these.
CHOSEN = {
    "long": ["#view=differences&by=party&first=0&second=2&adjust=year", "#view=theme&t=1&by=president&g=3"],
    "short": ["#view=tree&leave=20"],
}


@pytest.fixture(scope="module")
def addresses(chromium, pages):
    """For each page, an address of every form that its links lead to."""
    browser = Chromium(chromium)
    return {kind: opened(browser, path, 1280).run(CRAWL) + CHOSEN.get(kind, []) for kind, path in pages.items()}


FAULTS_OF_VIEW = """
    await visit(argument.hash);
    const box = (element) => element.getBoundingClientRect();
    const found = faults.splice(0);
    const root = document.documentElement;
    if (root.scrollWidth > root.clientWidth) found.push("wider than the window");
    if (/undefined|NaN|\\[object/.test(all("main")[0].innerText)) found.push("a missing value");
    const stops = all("a[href], button, input, select, summary").filter(
        (each) => each.getAttribute("tabindex") !== "-1" && !each.closest("details:not([open]) > div"));
    if (stops.length > argument.tabs) found.push(`${stops.length} tab stops`);
    for (const chart of all(".plot svg")) {
        const frame = box(chart.closest(".card"));
        if (box(chart).width < 0.99 * chart.viewBox.baseVal.width) found.push("a chart has shrunk, and its text too");
        for (const text of chart.querySelectorAll("text:not(.crowded)")) {
            if (box(text).left < frame.left || box(text).right > frame.right) found.push(`${text.textContent}: out`);
        }
    }
    for (const figure of all(".card:has(table, .plot)")) {
        const formats = [...figure.querySelectorAll(".downloads button")].map((button) => button.textContent).join();
        if (formats !== (figure.querySelector(".plot, .track") ? "SVG,PNG,CSV" : "CSV")) found.push(`saves ${formats}`);
    }
    for (const table of all(".card > .scroll")) {
        if (table.scrollWidth > table.clientWidth + 1) found.push(`hides columns: ${table.innerText}`);
    }
    for (const number of all(".tiles b, td.value")) {
        const range = document.createRange();
        range.selectNodeContents(number.lastChild);
        const lines = box(range).height / parseFloat(getComputedStyle(number).fontSize);
        if (lines > 1.9) found.push(`broken: ${number.textContent}`);
    }
    return [document.title, found];
"""


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_view_is_whole_fits_and_has_its_own_title(browser, kind, width, pages, addresses):
    opened(browser, pages[kind], width)
    outcomes = {hash: browser.run(FAULTS_OF_VIEW, {"hash": hash, "tabs": MOST_TABS}) for hash in addresses[kind]}
    assert not {hash: faults for hash, (_, faults) in outcomes.items() if faults}
    titles = {hash.partition("&")[0]: title for hash, (title, _) in outcomes.items()}
    assert len(set(titles.values())) == len(titles) >= 4


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core, which make lint-page installs")
@pytest.mark.parametrize(
    ("kind", "width", "theme"),
    [("vectors", 1280, "light"), ("classifier", 390, "dark"), ("long", 1280, "dark"), ("short", 390, "light")],
)
def test_axe_finds_no_violation(kind, width, theme, chromium, pages, addresses):
    browser = opened(Chromium(chromium), pages[kind], width)
    browser.page.emulate_media(color_scheme=theme)
    browser.page.evaluate(AXE.read_text())
    # The later items of a list are like its first, and take most of the time.
    check = """
        await visit(argument);
        all("details").forEach((details) => (details.open = true));
        all("tbody > :nth-child(n + 5), :is(div, g)[data-list] > :nth-child(n + 13)").forEach((item) => item.remove());
        const { violations } = await axe.run({ resultTypes: ["violations"] });
        return violations.map((violation) => `${violation.id}: ${violation.nodes[0].html}`);
    """
    assert not {hash: found for hash in addresses[kind] if (found := browser.run(check, hash))}


LISTS = {
    "vectors": ("#view=dimensions&show+dimensions=120", ".grid h2 a"),
    "classifier": ("#view=overview&show+Each+label=77", "td a[href*=labels]"),
    "long": ("#view=themes", ".grid h2 a"),
    "short": ("#view=tree", "svg a text"),
}


@pytest.mark.parametrize(("kind", "width"), list(zip(KINDS, WIDTHS * 2, strict=True)))
def test_back_returns_to_the_place_and_the_focus_every_time(browser, kind, width, pages):
    hash, selector = LISTS[kind]
    opened(browser, pages[kind], width).run("await visit(argument);", hash)
    choose = """
        const item = all(argument[0]).at(-1 - 3 * argument[1]);
        item.id = "chosen";
        item.scrollIntoView({ block: "center" });
        return [Math.round(scrollY), item.closest("a").getAttribute("href")];
    """
    come_back = """
        await until(() => location.hash === argument[0]);
        await arrival(() => history.back());
        for (let frame = 0; frame < argument[1]; frame++) await new Promise(requestAnimationFrame);
        return [Math.round(scrollY), document.activeElement.getAttribute("href")];
    """
    for turn in range(RETURNS):
        place = browser.run(choose, [selector, turn])
        assert place[0] > 0
        browser.click("#chosen")
        assert browser.run(come_back, [place[1], turn % 4]) == place


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize(("kind", "hash"), [("vectors", "#view=map&n=299"), ("short", "#view=map&t=60")])
def test_every_dot_and_label_of_a_map_opens_its_own_item(browser, kind, hash, width, pages):
    is_seen, count, strays = opened(browser, pages[kind], width).run(
        """
        await visit(argument);
        const chosen = all(".chosen .dot")[0].getBoundingClientRect();
        const isSeen = chosen.top > 0 && chosen.bottom < innerHeight && chosen.left > 0 && chosen.right < innerWidth;
        const strays = all("svg .dot, svg text:not(.crowded)").filter((part) => {
            scrollBy(0, part.getBoundingClientRect().top - innerHeight / 2);
            const { x, y, width, height } = part.getBoundingClientRect();
            return document.elementFromPoint(x + width / 2, y + height / 2).closest("a") !== part.closest("a");
        });
        return [isSeen, all("svg .dot").length, strays.map((part) => part.parentNode.textContent)];
        """,
        hash,
    )
    assert is_seen
    assert count >= 68
    assert not strays


@pytest.mark.parametrize(
    ("kind", "hash"),
    [("classifier", "#view=overview"), ("long", "#view=theme&t=0"), ("short", "#view=tree")],
)
def test_charts_are_saved_dark_on_white_from_a_dark_page(browser, kind, hash, pages):
    corner, dark_share, text, table = opened(browser, pages[kind], 390).run(
        """
        await visit(argument);
        document.documentElement.dataset.theme = "dark";
        const blobs = [];
        URL.createObjectURL = (blob) => blobs.push(blob);
        HTMLAnchorElement.prototype.click = () => {};
        for (const button of all(".card:has(.plot) .downloads button")) button.click();
        await until(() => blobs.length === 3);
        const [png, svg, csv] = ["png", "svg", "csv"].map((type) => blobs.find((blob) => blob.type.includes(type)));
        const image = await createImageBitmap(png);
        const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
        canvas.getContext("2d").drawImage(image, 0, 0);
        const pixels = canvas.getContext("2d").getImageData(0, 0, image.width, image.height).data;
        let dark = 0;
        for (let at = 0; at < pixels.length; at += 44) dark += pixels[at] < 60;
        return [[...pixels.slice(0, 4)], (44 * dark) / pixels.length, await svg.text(), await csv.text()];
        """,
        hash,
    )
    assert corner == [255] * 4
    assert 0.002 < dark_share < 0.2
    assert 'fill="rgb(29, 35, 48)"' in text
    assert len(table.splitlines()) > 12
