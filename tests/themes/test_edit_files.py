"""The file of edits that a study's report saves."""

import json

import pytest
from helpers import DATA

import sparsewords as sw
from sparsewords.themes.editing import header_for


@pytest.fixture
def edits(study, write):
    def written(encoding="utf-8", **contents):
        text = json.dumps(header_for(study.theme_set) | contents, indent=2, ensure_ascii=False)
        return write("edits.json", text.encode(encoding))

    return written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_does_what_the_options_do(encoding, study, edits):
    file = edits(encoding, names={"1": "Zölle"}, merge=[[1, 2, 5]], drop=[7])
    assert study.edit(edits=file).themes == study.edit(names={1: "Zölle"}, merge=[[1, 2, 5]], drop=[7]).themes


def test_a_file_can_be_applied_again_with_more_edits(study, edits):
    once = study.edit(edits=edits(merge=[[1, 2]], drop=[7]))
    more = edits(names={"1": "both"}, merge=[[1, 2, 3]], drop=[7, 6])
    assert once.edit(edits=more).themes == study.edit(edits=more).themes


def test_other_options_come_after_the_file(study, edits):
    edited = study.edit(edits=edits(names={"1": "tariffs"}), drop=["tariffs"])
    assert 1 not in [theme.number for theme in edited.themes]


def test_a_file_of_version_1_still_applies():
    study = sw.load_study(DATA / "versions" / "study-2.safetensors")
    edited = study.edit(edits=DATA / "versions" / "edits-1.json")
    assert (edited.themes[0].name, len(edited.themes)) == ("first", len(study.themes) - 1)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"study": "0123"}, "of another study"),
        ({"version": 2}, "newer sparsewords"),
        ({"format": None}, "no file of edits"),
        ({"rename": {}}, "'rename' is no kind of edit"),
        ({"names": {"one": "x"}}, "names must"),
        ({"names": {"1": 2}}, "names must"),
        ({"merge": [1, 2]}, "merge must"),
        ({"drop": [True]}, "merge must"),
        ({"merge": [[1, 99]]}, "no theme 99"),
        ({"drop": [-1]}, "no theme -1"),
    ],
)
def test_a_faulty_file_is_refused_by_name(contents, cause, study, edits):
    with pytest.raises(sw.InputError, match=f"edits.json: .*{cause}"):
        study.edit(edits=edits(**contents))


@pytest.mark.parametrize(("text", "cause"), [('{\n"names": {,}}', "line 2"), ("[" * 100_000, "no file of edits")])
def test_other_text_is_refused(text, cause, study, write):
    with pytest.raises(sw.InputError, match=cause):
        study.edit(edits=write("edits.json", text))


def test_the_command_does_not_write_over_the_file(study_file, edits, command):
    file = edits(names={"0": "x"})
    assert "is an input too" in command("themes", "edit", study_file, "--edits", file, "-o", file, "--force").err
