"""Write reference.md and the package's stub from the code's own signatures and help. `make reference` runs this."""

import dataclasses
import functools
import inspect
import re
import subprocess
import sys
from pathlib import Path

import typer.main

import sparsewords as sw
from sparsewords import plot
from sparsewords import sklearn as estimators
from sparsewords.classifier.audit import Suspect
from sparsewords.classifier.explain import DimensionShare, TextExplanation
from sparsewords.classifier.scores import CalibrationBin, ClassifierScore, Confusion, Coverage, LabelScore
from sparsewords.cli.app import app
from sparsewords.evaluation.analogy import AnalogyScore
from sparsewords.evaluation.intrusion import IntrusionScore
from sparsewords.evaluation.similarity import SimilarityScore
from sparsewords.text.labelled import LabelledTexts
from sparsewords.text.vocabulary import Scored
from sparsewords.themes import comparisons, reading, usage
from sparsewords.themes.shares import Theme
from sparsewords.vectors.comparison import Comparison, Match, Unmatched
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.explanations import PairExplanation, Part, Sense, WordExplanation
from sparsewords.vectors.texts import Line

PAGE = Path(__file__).with_name("reference.md")
STUB = PAGE.parent.parent / "src/sparsewords/__init__.pyi"
INTRODUCTION = """# Reference

This page lists every command, flag, function and parameter, with its default. [Commands](commands.md) and
[Python](python.md) show how they are used. It is made from the code by `make reference`, so change it there.
"""
RESULTS = [
    *(Scored, Dimension, WordExplanation, Sense, PairExplanation, Part, Line, Comparison, Match, Unmatched),
    *(SimilarityScore, AnalogyScore, IntrusionScore, LabelledTexts, TextExplanation, ClassifierScore),
    *(LabelScore, Confusion, CalibrationBin, Coverage, DimensionShare, Suspect, sw.Progress),
]
STUDY_RESULTS = [Theme, reading.Passage, comparisons.Comparison, comparisons.Trend, usage.Usage, usage.Change]
MADE_FOR_USERS = (sw.Classifier, sw.Study)  # Users never call these constructors.


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def commands(name="sparsewords", command=None):
    """Each command that does something, with its full name."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def flag_row(parameter):
    is_flag = parameter.opts[0].startswith("-")
    names = [*parameter.opts, *parameter.secondary_opts] if is_flag else [parameter.name.upper()]
    meaning, _, described = (parameter.help or "").partition(" Default: ")
    if parameter.required:
        default = "required"
    elif described or parameter.default is None:
        default = described.removesuffix(".") or "none"
    else:
        default = "off" if parameter.default is False else f"`{parameter.default}`"
    return [", ".join(f"`{name}`" for name in names), default, meaning]


def command_section(name, command):
    rows = list(map(flag_row, command.params))
    return [f"### {name}", inspect.cleandoc(command.help), table(["Argument or flag", "Default", "Meaning"], rows)]


def parameters(function):
    return [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]


def split_docstring(thing):
    """The prose, and what `Args:` says of each parameter."""
    prose, _, listed = (inspect.getdoc(thing) or "").partition("\n\nArgs:\n")
    entries = re.findall(r"(?ms)^    (\w+): (.*?)(?=^    \w|\Z)", listed)
    return prose, {name: " ".join(meaning.split()) for name, meaning in entries}


def function_section(name, thing):
    if isinstance(thing, property | functools.cached_property):
        return [f"### {name}", inspect.getdoc(thing)]
    prose, meanings = split_docstring(thing)
    if thing in MADE_FOR_USERS:
        return [f"### {name}", prose]
    bare = [each.replace(annotation=each.empty) for each in parameters(thing)]
    if not meanings and len(bare) < 8:
        return [f"### {name}", f"`{name}{inspect.Signature(bare)}`", prose]
    rows = [
        [
            f"`{each.name}`",
            "required" if each.default is each.empty else f"`{each.default!r}`",
            meanings.get(each.name, ""),
        ]
        for each in bare
    ]
    header = ["Parameter", "Default", "Meaning"][: 3 if meanings else 2]
    return [f"### {name}", prose, table(header, [row[: len(header)] for row in rows])]


def members(kind):
    names = [name for name in vars(kind) if not name.startswith("_")]
    return [(f"{kind.__name__}.{name}", getattr(kind, name)) for name in names]


def python_names():
    """Each public function, class and member, with the name that a user writes."""
    found = [(f"sw.{name}", thing) for name in sw.__all__ if inspect.isfunction(thing := getattr(sw, name))]
    for kind in (sw.WordVectors, *MADE_FOR_USERS):
        found += [(f"sw.{kind.__name__}", kind), *members(kind)]
    found += [(f"sklearn.{name}", getattr(estimators, name)) for name in estimators.__all__]
    return found + [(f"plot.{name}", getattr(plot, name)) for name in plot.__all__]


def result_row(kind):
    names = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else list(kind._fields)
    names += [name for name, member in vars(kind).items() if isinstance(member, property)]
    return [f"`{kind.__name__}`", ", ".join(f"`{name}`" for name in names)]


def page():
    parts = [INTRODUCTION.strip(), "## Commands"]
    for name, command in commands():
        parts += command_section(name, command)
    parts.append("## Python")
    for name, thing in python_names():
        parts += function_section(name, thing)
    parts += ["## Results", table(["Type", "Fields"], map(result_row, RESULTS))]
    parts += ["## Results of a study", table(["Type", "Fields"], map(result_row, STUDY_RESULTS))]
    return "\n\n".join(parts) + "\n"


def stub():
    """A function that takes a record of options gets its signature only when it is imported, so it is spelled out."""
    things = {name: getattr(sw, name) for name in sw.__all__}
    made = [name for name, thing in things.items() if hasattr(thing, "__wrapped__")]
    functions = "\n".join(f"def {name}{inspect.signature(things[name])}: ..." for name in made)
    functions = re.sub(r"(?<![\w.])(Any|Optional|Union)\b", r"typing.\1", functions).replace("NoneType", "None")
    imports = [f"from {thing.__module__} import {name} as {name}" for name, thing in things.items() if name not in made]
    full_name = re.compile(r"\b([a-z][\w.]*)\.([A-Z]\w+)")
    imports += [
        f"from {module} import {name}" for module, name in set(full_name.findall(functions)) if name not in things
    ]
    text = "\n".join(
        ["# Made by `make reference`.", *imports, f"__all__ = {sw.__all__}", full_name.sub(r"\2", functions)]
    )
    for step in (["check", "--fix-only", "--unsafe-fixes"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", "--stdin-filename", STUB]
        text = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return text


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8")
    PAGE.write_text(page(), "utf-8")
