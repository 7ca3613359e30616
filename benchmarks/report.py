"""How long a report takes to write, its size, and how soon it opens and answers in headless Chromium.

usage: report.py MODEL [OPTIONS OF THE COMMAND]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import report, seconds, sparsewords

QUERIES = ("t", "the", "mone", "money", "card fee", "zzzz")
# Each view is timed as it opens, and then as each query is typed into it.
SLOWEST = """queries => {
    const time = (act) => {
        const began = performance.now();
        act();
        document.body.offsetHeight;  // This forces the layout.
        return (performance.now() - began) / 1000;
    };
    const views = [];
    const searches = [];
    for (let at = 0; at < document.querySelectorAll("nav a").length; at++) {
        views.push(time(() => document.querySelectorAll("nav a")[at].click()));
        const input = document.querySelector("input[type=search]");
        for (const query of input ? queries : []) {
            input.value = query;
            searches.push(time(() => input.dispatchEvent(new Event("input", { bubbles: true }))));
        }
    }
    return { slowest_view: Math.max(...views), slowest_search: Math.max(...searches) };
}"""

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "report.html")
    cost = sparsewords("report", *sys.argv[1:], "-o", path, stderr=subprocess.DEVNULL)
    report("writing", **cost._asdict(), file_mb=path.stat().st_size / 1e6)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector("h1")))
        report("reading", opening=opening, **page.evaluate(SLOWEST, QUERIES))
