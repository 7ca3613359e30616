"""The docs' examples run, in order, on a made-up folder of letters and made-up tables of speeches and tickets."""

import re
import shlex
from pathlib import Path

import make_reference
import pytest
from helpers import SUBJECTS, as_csv, recorded_warnings, sheet, speeches, tickets, topic_lines

import sparsewords as sw
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.training.options import ModelOptions

ROOT = Path(__file__).parent.parent
PAGES = [
    "docs/tutorial-sheet.md",
    "docs/tutorial-letters.md",
    "docs/tutorial-speeches.md",
    "docs/themes.md",
    "docs/tutorial-tickets.md",
    "docs/ecosystem.md",
    "docs/sparsify.md",
    "README.md",
    "docs/python.md",
    "docs/commands.md",
]
BLOCKS = [
    pytest.param(
        language,
        code,
        id=f"{Path(page).stem}-{number}",
        marks=[pytest.mark.other_libraries] * bool(re.search("import (torch|spacy)", code)),
    )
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
    (folder / "more-letters").mkdir()
    (folder / "more-letters/1.txt").write_text("\n".join(topic_lines(300, seed=1)))
    names = {"author": "president", "Whig": "Democratic", "Tory": "Republican", "aa1 ": "health ", "bb1 ": "tariff "}
    table = as_csv([row | {"year": row["year"] * 2 - 1900} for row in speeches()])
    (folder / "speeches.csv").write_text(re.sub("|".join(names), lambda found: names[found[0]], table))
    answers = [{"treatment": n % 2, "pid_rep": n % 7 / 6, "answer": line} for n, line in enumerate(topic_lines(340))]
    (folder / "gadarian.csv").write_text(as_csv(answers))
    for name, seed in (("june", 0), ("july", 1)):
        (folder / f"{name}.csv").write_text(as_csv(sheet(300, seed, list(SUBJECTS))))
    for name, seed in (("tickets", 0), ("held-out", 1), ("more-tickets", 2)):
        rows = "".join(
            f"{text.replace('aa0', 'refund')},{label}\n" for text, label in zip(*tickets(150, seed), strict=True)
        )
        (folder / f"{name}.csv").write_text("text,label\n" + rows)
    (folder / "unlabelled.csv").write_text("\n".join(["text", *tickets(60, 3)[0]]))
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
    with recorded_warnings() as messages:
        exec(code, names)
    assert not messages


def test_the_reference_is_what_the_code_says():
    assert make_reference.PAGE.read_text("utf-8") == make_reference.page(), "run make reference"
    assert make_reference.STUB.read_text("utf-8") == make_reference.stub(), "run make reference"


def test_every_flag_is_explained():
    unexplained = [
        (name, each.name) for name, command in make_reference.commands() for each in command.params if not each.help
    ]
    assert unexplained == []


def test_every_parameter_is_explained():
    """It has an entry under `Args:`, or the prose names it. The estimator's are those of train_classifier."""
    unexplained = []
    for name, thing in make_reference.python_names():
        if callable(thing) and thing not in make_reference.MADE_FOR_USERS:
            prose, meanings = make_reference.split_docstring(sw.train_classifier if "MaskC" in name else thing)
            named = {*meanings, *re.findall(r"`(\w+)`", prose)}
            unexplained += [(name, each.name) for each in make_reference.parameters(thing) if each.name not in named]
    assert unexplained == []


@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("train", sw.train, ModelOptions(method="cbow").under_preset()),
        ("classifier train", sw.train_classifier, ClassifierOptions().under_preset("none")),
    ],
)
def test_a_default_that_comes_from_a_preset_is_stated_rightly(name, function, options):
    command = dict(make_reference.commands())[f"sparsewords {name}"]
    meanings = [(each.name, each.help) for each in command.params] + list(
        make_reference.split_docstring(function)[1].items()
    )
    numbers = [(key, re.search(r"Default: (\d+(?:\.\d+)?)", meaning)) for key, meaning in meanings]
    stated = [(key, float(found[1])) for key, found in numbers if found and hasattr(options, key)]
    assert len(stated) >= 6
    assert stated == [(key, getattr(options, key)) for key, _ in stated]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_pages_and_headings():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
