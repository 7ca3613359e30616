"""Count the package's files that one command passes through: those in which Python calls a function.

    python benchmarks/paths.py train corpus.txt -o model

Imports do not count, and nor does what a compiled kernel calls in turn.
Run it twice, so that the kernels come from their cache.
"""

import sys
import threading
from contextlib import suppress
from pathlib import Path

import sparsewords
from sparsewords.cli import main

PACKAGE = Path(sparsewords.__file__).parent
called = set()


def is_importing(frame):
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def note(frame, event, argument):
    name = frame.f_code.co_filename
    if event == "call" and name not in called and name.startswith(str(PACKAGE)) and not is_importing(frame):
        called.add(name)


if __name__ == "__main__":
    threading.setprofile(note)
    sys.setprofile(note)
    with suppress(SystemExit):
        main()
    sys.setprofile(None)
    print(len(called), "files:", *sorted(str(Path(name).relative_to(PACKAGE)) for name in called))
