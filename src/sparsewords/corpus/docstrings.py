"""A corpus that needs no download: the prose in the installed NumPy's and SciPy's docstrings."""

import importlib.util
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_DOCSTRING = re.compile(r'(?s)"""(.*?)"""')
_MARKUP = re.compile(r":\w+:`[^`]*`|``[^`]*``|`[^`]*`|\[\w+\]_|https?://\S+|\\\w+|\S*[_=(){}\[\]\d]\S*")
_NOT_PROSE = re.compile(r"\s*(>>>|\.\.|[-=]{3}|[\w*, ]+ : |#|.*[;{}]\s*$)")


class Paragraph(NamedTuple):
    package: str  # This is the subpackage, such as scipy.stats.
    module: str
    text: str


def paragraphs() -> Iterator[Paragraph]:
    """Each distinct paragraph once. The sources are read as text, so nothing is imported."""
    seen = set()
    for package in ("numpy", "scipy"):
        spec = importlib.util.find_spec(package)
        assert spec
        assert spec.origin
        for path in sorted(Path(spec.origin).parent.rglob("*.py")):
            if {"tests", "f2py", "distutils", "constants"} & set(path.parts[-3:-1]):
                continue
            parts = (package, *path.relative_to(Path(spec.origin).parent).with_suffix("").parts)
            for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace")):
                for block in re.split(r"\n\s*\n", docstring):
                    lines = [line for line in block.partition(">>>")[0].splitlines() if not _NOT_PROSE.match(line)]
                    prose = " ".join(
                        word for word in _MARKUP.sub(" ", " ".join(lines)).split() if len(word) > 1 or word in "aA"
                    )
                    if prose.count(" ") >= 3 and prose not in seen:
                        seen.add(prose)
                        yield Paragraph(".".join(parts[:-1][:2]), ".".join(parts), prose)
