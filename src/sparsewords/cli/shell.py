"""Commands that are printed for the user to paste."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence


def _for_windows(argument: str) -> str:
    """list2cmdline quotes only what holds a space, but the shells also act on signs such as & and ;."""
    if re.fullmatch(r"[\w./:\\=+-]+", argument):
        return argument
    return '"' + subprocess.list2cmdline([" " + argument]).removeprefix('" ')


def command_line(arguments: Sequence[str]) -> str:
    """Quoted for this system, since Windows takes a single quote as part of the argument."""
    return " ".join(map(_for_windows, arguments)) if sys.platform == "win32" else shlex.join(arguments)
