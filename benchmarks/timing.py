"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident memory


def measure(*command, status=0, **options):
    """The cost of a whole process, from start to exit."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    _, outcome, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(outcome)
    if process.returncode != status:
        raise SystemExit(f"exit status {process.returncode} from: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def sparsewords(*arguments, **options):
    return measure(sys.executable, "-m", "sparsewords", *arguments, **options)


def python(script, *arguments):
    return measure(sys.executable, "-c", script, *arguments)


def seconds(function, repeats=1):
    """The shortest of several timings."""
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        timings.append(time.perf_counter() - began)
    return min(timings)


def warm_up(folder):
    """Fill the compile cache."""
    (corpus := folder / "warm-up.txt").write_text("a b c d e\n" * 100)
    sparsewords("train", corpus, "-o", folder / "warm-up.safetensors", "--epochs", 1, stderr=subprocess.DEVNULL)
