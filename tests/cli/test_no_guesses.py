"""Nothing of another kind is replaced, and what the data does not show is asked for."""

import csv

import pytest
from helpers import as_csv, desk, recorded_warnings, speeches

import sparsewords as sw


@pytest.fixture(scope="module")
def files(tmp_path_factory, desk_classifier, model_file, study_file, corpus_file):
    folder = tmp_path_factory.mktemp("files")
    desk_classifier.save(folder / "DESK")
    (folder / "desk.csv").write_text(as_csv([{"text": t, "label": n} for t, n in zip(*desk(60), strict=True)]))
    (folder / "talks.csv").write_text(as_csv(speeches(40)))
    own = {name: folder / name for name in ("DESK", "desk.csv", "talks.csv")}
    return own | {"MODEL": model_file, "STUDY": study_file, "CORPUS": corpus_file}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("train CORPUS --dim 8 --epochs 1 -o", "a.txt"),
        ("encode CORPUS -o", "a.txt"),
        ("sparsify MODEL --method rotate -o", "a.txt"),
        ("edit MODEL --drop 1 -o", "a.txt"),
        *(("convert MODEL", name) for name in ("a", "a.txt", "a.bin", "a.npz", "a.tsv", "a.vec.gz")),
        ("convert MODEL --format glove", "a.txt"),
        ("report MODEL -o", "a.html"),
        ("themes find talks.csv --themes 5 -o", "a.csv"),
        ("themes edit STUDY --drop 1 -o", "a.csv"),
        ("themes export STUDY -o", "a.csv"),
        ("themes export STUDY --per passage -o", "a.tsv"),
        ("themes compare STUDY --by party -o", "a.csv"),
        ("themes trend STUDY --over year -o", "a.csv"),
        ("classifier train desk.csv --dim 8 --epochs 1 -o", "a.csv"),
        ("classifier audit desk.csv --folds 2 -o", "a.csv"),
        *(("classifier predict DESK desk.csv -o", name) for name in ("a.csv", "a.jsonl")),
    ],
)
def test_an_output_replaces_only_its_own_kind(line, name, files, command, write):
    arguments = [files.get(word, word) for word in line.split()]
    path = write(name, "year,text\n2020,my only copy\n")
    refused = command(*arguments, path)
    assert (refused.status, path.read_text()) == (1, "year,text\n2020,my only copy\n")
    assert f"{path}: this is a file of another kind" in refused.err
    assert "--force" in refused.err
    assert command(*arguments, path, "--force").status == 0
    assert command(*arguments, path).status == 0


def test_one_kind_of_model_does_not_replace_another(vectors, study, desk_classifier, write):
    path = write("model", "")
    study.save(path)
    for model in (vectors, desk_classifier):
        with pytest.raises(sw.InputError, match="this is a study file"):
            model.save(path)
    vectors.save(path, force=True)
    assert len(sw.load(path)) == len(vectors)


def test_force_never_replaces_an_input(command, write):
    path = write("a.txt", "the mill")
    assert "an input too" in command("train", path, "-o", path, "--force").err
    assert path.read_text() == "the mill"


def test_an_export_does_not_replace_the_export_that_its_study_was_made_of(study, tmp_path):
    study.export(tmp_path / "coded.csv", per="passage")
    with pytest.raises(sw.InputError, match="would be overwritten"):
        sw.find_themes(tmp_path / "coded.csv", themes=5).export(tmp_path / "coded.csv")


def test_a_flag_of_one_value_cannot_be_given_twice(command, study_file):
    result = command("themes", "compare", study_file, "--by", "party", "--by=year")
    assert (result.status, result.err) == (2, "error: --by is given twice, and takes only one value\n")
    assert command("themes", "compare", study_file, "--by", "party", "--theme", 0, "--theme", 1).status == 0


@pytest.mark.parametrize("name", ["model.onnx", "model.csv", "model.kv.gz"])
def test_convert_writes_no_native_file_under_another_formats_name(name, command, model_file, tmp_path):
    result = command("convert", model_file, tmp_path / name)
    assert (result.status, (tmp_path / name).exists()) == (2, False)
    assert "give --format" in result.err


def test_resume_needs_a_checkpoint(command, corpus_file, tmp_path):
    result = command("train", corpus_file, "-o", tmp_path / "m", "--checkpoint", tmp_path / "typo", "--resume")
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert "no checkpoint here; to start a run, leave out --resume" in result.err


def table(header, form):
    return header + "\n" + "".join(form.format(n=n, a="ab"[n % 2], b="xyz"[n % 3]) + "\n" for n in range(30))


def test_a_label_is_not_guessed_among_columns_that_could_all_be_it(write):
    with pytest.raises(sw.InputError, match=r"give `label_column`, one of 'type', 'department'$"):
        sw.read_labelled(write("a.csv", table("id,text,type,department", "{n},the text {n},{a},{b}")))


@pytest.mark.parametrize(
    ("header", "form", "columns"),
    [
        ("text,type,label", "the text {n},{a},{b}", ("text", "label")),
        ("id,text,type,day,lang", "{n},the text {n},{a},2020-01-01,en", ("text", "type")),
        ("description,narrative,label", "Web {a},it broke on day {n},{b}", ("narrative", "label")),
        ("question,answer,label", "What did you think of the visit?,it was fine {n} times,{b}", ("answer", "label")),
    ],
)
def test_columns_that_the_data_shows_are_taken(header, form, columns, write):
    data = sw.read_labelled(write("a.csv", table(header, form)))
    assert (data.text_column, data.label_column) == columns


def test_an_export_gives_back_every_row_and_cell(write, tmp_path):
    texts = [row["text"] for row in speeches(30)] + ["", "NA", " <b>aa1</b> &amp; aa2 "]
    cells = ["1234567.89", "1.10", "1.1", "007", "NA", " x ", "2020-01-01 00:00:00", "", "1e3", "12345678901234567890"]
    rows = [{"own": cells[n % 10], "text": text, "section": cells[1 + n % 2]} for n, text in enumerate(texts)]
    with recorded_warnings():
        sw.find_themes(write("a.csv", as_csv(rows)), themes=5).save(tmp_path / "study")
    study = sw.load_study(tmp_path / "study")
    study.export(tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8-sig") as file:
        assert [dict(list(row.items())[:3]) for row in csv.DictReader(file)] == rows
    assert study.table()["section"][:2] == ["1.10", "1.1"]
    assert study.columns == ["own", "section"]


def test_the_order_of_dates_is_given_once_and_saved(command, write, tmp_path):
    path = write("a.csv", as_csv([row | {"sent": f"1/{1 + n % 4}/2021"} for n, row in enumerate(speeches(40))]))
    find = "themes", "find", path, "-o", tmp_path / "study", "--themes", 5
    trend = "themes", "trend", tmp_path / "study", "--over", "sent", "--step", "month", "--json"
    command(*find)
    assert "--date-order dmy or mdy" in command(*trend).err
    command(*find, "--date-order", "dmy")
    assert list(command(*trend).json()[0]["sizes"]) == ["2021-01", "2021-02", "2021-03", "2021-04"]
