"""One HTML file with its data, styles and scripts inside. The scripts put users' words on the page as text only."""

import json
import os
import posixpath
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from sparsewords._core.display import plain
from sparsewords._core.errors import OptionError
from sparsewords.classifier.classifier import Classifier, classifier_in
from sparsewords.classifier.dataset import LabelledLike, checked
from sparsewords.io.outputs import atomic_file, check_output
from sparsewords.io.streams import PathLike
from sparsewords.report.classifier_data import classifier_data
from sparsewords.report.study_data import study_data
from sparsewords.report.vector_data import vector_data
from sparsewords.themes.study import Study, study_in
from sparsewords.vectors.wordvectors import WordVectors, open_file

# --- Opening a file that may hold word vectors, a classifier or a study.

Model: TypeAlias = WordVectors | Classifier | Study


def load_any(path: PathLike, limit: int | None = None, encoding: str | None = None) -> tuple[str, Model]:
    """The name of a file's format, and what it holds. `limit` cuts plain word vectors, and nothing else."""
    name, vectors, file = open_file(path, limit, encoding)
    if file and file.kind == "classifier":
        return name, classifier_in(file)
    if file and file.kind == "study":
        return name, study_in(file)
    return name, vectors


# --- The page.

_IMPORT = re.compile(r'^import [^"]*"(.+)";\n', re.MULTILINE)


def _asset(name: str) -> str:
    return (files("sparsewords.report") / "assets" / name).read_text("utf-8")


def _script(name: str, done: set[str]) -> str:
    """A JavaScript module, after those that it imports. They then share one scope, so their names must differ."""
    if name in done:
        return ""
    done.add(name)
    source = _asset(name)
    imported = (posixpath.normpath(f"{name}/../{path}") for path in _IMPORT.findall(source))
    return "".join(_script(path, done) for path in imported) + _IMPORT.sub("", source)


def _render(kind: str, title: str, data: dict[str, Any], unmasked: bool) -> str:
    import jinja2

    script = _script(f"{kind}/main.js", set())
    # With "<" escaped, no word can end the script element that holds the data.
    encoded = json.dumps(plain(data), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    template = jinja2.Environment(autoescape=True).from_string(_asset("page.html"))
    return template.render(title=title, style=_asset("style.css"), script=script, data=encoded, unmasked=unmasked)


def write_report(
    model: Model | PathLike,
    path: PathLike,
    *,
    title: str | None = None,
    data: LabelledLike | None = None,
    cluster: str | None = None,
    columns: Iterable[str] = (),
    unmasked: bool = False,
    force: bool = False,
) -> list[str]:
    """Write a page to explore vectors, a classifier or a study with, which works offline.

    It returns the names of the columns that the page holds. Only a study's page has any.

    Args:
        model: `WordVectors`, a `Classifier`, a `Study`, or the path of one. A study's page holds much of its text.
        path: The HTML file to write.
        title: The page's title. By default it is the name of the model's file.
        data: For a classifier, texts and labels to take scores and examples from. Without them, the scores are those
            of its development set, and the page quotes no text.
        cluster: For a study, the column whose values are the independent units of the intervals and tests, or
            "none". By default it is found in the data. The page holds its values only if `columns` names it too.
        columns: For a study, columns to show as they are beside the passages, and to chart if they can be. The page
            holds no others, except those that it charts by itself.
        unmasked: Whether to show the e-mail addresses, links and long numbers in texts, words and file names.
        force: Whether to replace a file that is not a report.
    """
    check_output(path, "report", [model] if isinstance(model, str | os.PathLike) else [], force)
    if isinstance(model, str | os.PathLike):
        title = title or Path(model).name
        _, model = load_any(model)
    if cluster is not None and not isinstance(model, Study):
        raise OptionError("`cluster` belongs in a study's report, and this model is no study")
    named = [columns] if isinstance(columns, str) else list(columns)
    if named and not isinstance(model, Study):
        raise OptionError("only a study's report shows columns, and this model is no study")
    if isinstance(model, Classifier):
        texts, labels = ([], []) if data is None else checked(data, model.multi_label)
        contents = classifier_data(model, texts, labels, unmasked)
        page = _render("classifier", title or "Classifier", contents, unmasked)
    elif data is not None:
        raise OptionError("labelled data belongs in a classifier's report, and this model holds word vectors")
    elif isinstance(model, Study):
        contents = study_data(model, cluster, named, unmasked)
        page = _render("study", title or "Themes", contents, unmasked)
    else:
        contents = vector_data(model, unmasked)
        page = _render("vectors", title or "Word vectors", contents, unmasked)
    with atomic_file(path) as file:
        file.write(page.encode("utf-8", "replace"))
    return list(contents.get("columns", ()))
