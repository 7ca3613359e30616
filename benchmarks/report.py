"""A report's size, how soon it opens and how quickly it answers, in headless Chromium.

usage: report.py MODEL
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import seconds

import sparsewords as sw

TYPE = """text => {
    const input = document.querySelector("input"), began = performance.now();
    input.value = text;
    input.dispatchEvent(new Event("input", {bubbles: true}));
    document.body.offsetHeight;  // forces the layout
    return performance.now() - began;
}"""

vectors = sw.load(sys.argv[1])
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    path = Path(folder, "report.html")
    print(f"written in {seconds(lambda: sw.write_report(vectors, path)):.1f} s, {path.stat().st_size / 1e6:.1f} MB")
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    print(f"opens in {seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector('.grid .card'))):.2f} s")
    for view in ("Dimensions", "Word"):
        page.get_by_role("link", name=view, exact=True).click()
        page.wait_for_selector(f"[aria-current]:text-is('{view}')")
        times = sorted(page.evaluate(TYPE, word[:end]) for word in vectors.words[100:3000:300] for end in (2, None))
        print(f"{view} search: median {times[len(times) // 2]:.0f} ms, slowest {times[-1]:.0f} ms")
