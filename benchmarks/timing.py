"""What the benchmarks share."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident memory
    private_megabytes: float  # the same without mapped files, which the system can reclaim; sampled, and Linux only


def _private_megabytes(pid):
    with contextlib.suppress(OSError):
        return (
            sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))) * 1024e-6
        )
    return 0.0


def measure(*command, status=0, **options):
    """The cost of a whole process, from start to exit."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    private = 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        private = max(private, _private_megabytes(process.pid))
        time.sleep(0.01)
    _, outcome, usage = ended
    process.returncode = os.waitstatus_to_exitcode(outcome)
    if process.returncode != status:
        raise SystemExit(f"exit status {process.returncode} from: {' '.join(map(str, command))}")
    return Cost(
        time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), private
    )


def sparsewords(*arguments, **options):
    return measure(sys.executable, "-m", "sparsewords", *arguments, **options)


def python(script, *arguments, **options):
    return measure(sys.executable, "-c", script, *arguments, **options)


def seconds(function, repeats=1):
    """The shortest of several timings."""
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        timings.append(time.perf_counter() - began)
    return min(timings)


def warm_up(folder, *flags, **options):
    """Fill the compile cache with the kernels that those flags need. Returns the cost."""
    (corpus := folder / "warm-up.txt").write_text("a b c d e\n" * 100)
    model = folder / "warm-up.safetensors"
    return sparsewords("train", corpus, "-o", model, *flags, "--epochs", 1, stderr=subprocess.DEVNULL, **options)


def report(row, **figures):
    rounded = {key: float(f"{value:.4g}") if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"row": row} | rounded), flush=True)


def scores(vectors, judge=None):
    """The paper's four benchmarks and their average, times 100. They are found as `sparsewords evaluate` finds them."""
    from sparsewords.evaluation.scorecard import choose_suite, scorecard

    card = scorecard(vectors, choose_suite(), judge)
    found = {"average": card["average"], "analogy": card["analogy"]["analogy"]["accuracy"]}
    found |= {name: score["spearman"] for name, score in card["similarity"].items()}
    found |= {"zeros": card["sparsity"]} | ({"intrusion": card["intrusion"]["accuracy"]} if judge else {})
    return {name: 100 * value for name, value in found.items()}
