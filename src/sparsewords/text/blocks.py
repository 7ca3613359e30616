"""Text of any length, cut into blocks of a few megabytes."""

import re
from collections.abc import Iterable, Iterator

from sparsewords._core.errors import InputError
from sparsewords.io.decoding import count_line_ends

MAX_UNBROKEN = 1 << 20  # So many characters may go by with no space, line end or comma.

_LAST_BREAK = re.compile(r"(?s).*[ \t\n]"), re.compile(r"(?s).*[,;，。、]")


def blocks(name: str, line: int, chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Blocks that never end inside a word, each with its first line. The last of them ends its line."""
    rest = ""
    for chunk in chunks:
        if len(rest) > MAX_UNBROKEN:
            end = rest.rfind("\n") + 1
            if len(rest) - end > MAX_UNBROKEN:  # A very long line is cut between words.
                end = _last_break(name, line, rest)
            block = rest[:end]
            yield line, block
            line += count_line_ends(block)
            rest = rest[end:]
        rest += chunk
    if len(rest) > MAX_UNBROKEN:
        _last_break(name, line, rest.rstrip("\n"))
    if rest:
        yield line, rest if rest.endswith("\n") else rest + "\n"


def _last_break(name: str, line: int, text: str) -> int:
    start = max(0, len(text) - MAX_UNBROKEN)
    for pattern in _LAST_BREAK:
        if found := pattern.match(text, start):
            return found.end()
    if start == 0:
        return len(text)
    line += text.count("\n")
    raise InputError(f"{name}, line {line}: a token of more than {MAX_UNBROKEN:,} characters; is this text?")
