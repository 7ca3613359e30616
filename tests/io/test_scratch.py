import re
import sys
from pathlib import Path

import numpy as np
import pytest

from sparsewords._core.work import let_go, on_disk


def resident_kilobytes(array):
    mapping = Path("/proc/self/smaps").read_text().partition(f"{array.ctypes.data:x}-")[2]
    return int(re.search(r"Rss: +(\d+)", mapping)[1])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's pages")
def test_pages_that_are_let_go_leave_memory_and_come_back():
    values = np.arange(1_000_000, dtype=np.int32)
    mapped = on_disk([values], np.int32)
    np.testing.assert_array_equal(mapped, values)
    assert resident_kilobytes(mapped) > 3000
    let_go(mapped)
    assert resident_kilobytes(mapped) == 0
    np.testing.assert_array_equal(mapped, values)
