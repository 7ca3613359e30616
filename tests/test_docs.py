"""The docs' examples run, in order, on a made-up folder of letters and a made-up table of tickets."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import recorded_warnings, tickets, topic_lines

import sparsewords as sw
from sparsewords import plot

ROOT = Path(__file__).parent.parent
PAGES = ["docs/tutorial-letters.md", "docs/tutorial-tickets.md", "docs/ecosystem.md", "docs/sparsify.md", "README.md"]
BLOCKS = [
    pytest.param(language, code, id=f"{Path(page).stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(re.findall(r"(?s)```(sh|python)\n(.*?)```", (ROOT / page).read_text()))
    if language == "python" or code.startswith("sparsewords")
]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    (folder / "letters").mkdir()
    text = "\n".join(topic_lines(2000))
    (folder / "letters/1.txt").write_text(text.replace("aa0", "mill").replace("aa1 ", "harvest "))
    for name, seed in (("tickets", 0), ("held-out", 1)):
        rows = "".join(
            f"{text.replace('aa0', 'refund')},{label}\n" for text, label in zip(*tickets(150, seed), strict=True)
        )
        (folder / f"{name}.csv").write_text("text,label\n" + rows)
    return folder, {}


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_example(language, code, workplace, command, monkeypatch):
    folder, names = workplace
    monkeypatch.chdir(folder)
    if language == "sh":
        for line in filter(None, code.splitlines()):
            result = command(*shlex.split(line, comments=True)[1:])
            assert result.status == 0, result.err
        return
    for library in re.findall(r"import (torch|spacy)", code):
        pytest.importorskip(library)
    with recorded_warnings() as messages:
        exec(code, names)
    assert not messages


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs/python.md").read_text()
    members = [name for kind in (sw.WordVectors, sw.Classifier) for name in vars(kind) if not name.startswith("_")]
    assert [name for name in [*sw.__all__, *plot.__all__, *members] if name not in reference] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
