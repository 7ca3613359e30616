"""The declared versions leave out those that are known to fail, or that nobody has tried."""

import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
LINES = PROJECT["dependencies"] + EXTRAS["tables"] + EXTRAS["ray"]
REQUIRED = {requirement.name: requirement for requirement in map(Requirement, LINES)}


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        pytest.param("typer", "0.17.4", id="typer lets a required option be left out"),
        pytest.param("python-calamine", "0.2.3", id="calamine fails on a chart sheet"),
        pytest.param("ray", "2.60.1", id="ray does not explain a refused token"),
    ],
)
def test_a_version_that_fails_is_left_out(name, failing):
    assert failing not in REQUIRED[name].specifier


def test_ray_comes_with_its_client_and_no_newer_than_was_tested():
    tested = Version(version("ray"))
    assert "client" in REQUIRED["ray"].extras
    assert f"{tested.major}.{tested.minor + 1}" not in REQUIRED["ray"].specifier
