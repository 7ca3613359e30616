"""What compiling adds to the first run after installing: a tiny run with an empty cache, less the same run again.

usage: first_run.py PRESET...
"""

import os
import sys
import tempfile
from pathlib import Path

from timing import report, warm_up

for preset in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        first, second = (warm_up(Path(folder), "--preset", preset, env=environment) for _ in range(2))
    report(preset, compiling_seconds=first.seconds - second.seconds, second_run_seconds=second.seconds)
