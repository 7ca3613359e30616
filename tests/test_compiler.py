import errno
import os
import subprocess
import sys

import numba
import pytest

from sparsewords._jit.compiler import kernel

FACTOR = 0x1234_5678_9ABC


def new_kernel():
    """The same kernel each time, as a new process would see it."""

    @kernel
    def scale(value):
        return value * FACTOR

    return scale


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]],
    ids=["empty", "truncated", "garbled"],
)
def test_a_damaged_cache_is_compiled_again_and_repaired(cache, suffix, damage):
    new_kernel()(1)
    (file,) = cache.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert new_kernel()(2) == 2 * FACTOR
    repaired = new_kernel()
    assert repaired(3) == 3 * FACTOR
    assert repaired.stats.cache_hits


def test_changed_machine_code_is_not_run(cache):
    new_kernel()(1)
    (file,) = cache.rglob("*.nbc")
    data = file.read_bytes()
    # On x86 the factor stands in the machine code as it is. On other CPUs this changes the object file's mark.
    target = FACTOR.to_bytes(8, "little") if FACTOR.to_bytes(8, "little") in data else b"\x7fELF"
    if target not in data:
        pytest.skip("this platform's machine code has neither mark")
    file.write_bytes(data.replace(target, bytes(len(target))))
    assert new_kernel()(2) == 2 * FACTOR


def test_an_entry_is_not_taken_for_that_of_other_types(cache):
    both = new_kernel()
    both(1)
    both(1.0)
    for_whole_numbers, for_floats = sorted(cache.rglob("*.nbc"))
    for_floats.write_bytes(for_whole_numbers.read_bytes())
    assert new_kernel()(0.5) == 0.5 * FACTOR


def test_a_full_disk_does_not_stop_a_kernel(cache, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert new_kernel()(2) == 2 * FACTOR
    assert not list(cache.rglob("*.nbc"))


def test_a_disabled_compiler_is_one_line_of_error(corpus_file, tmp_path):
    line = [sys.executable, "-m", "sparsewords", "train", corpus_file, "-o", tmp_path / "model", "--quiet"]
    ran = subprocess.run(line, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert ran.returncode == 2
    (message,) = ran.stderr.splitlines()
    assert "unset NUMBA_DISABLE_JIT" in message


def test_a_cached_training_run_does_not_set_up_the_compiler(corpus_file):
    """That would import SciPy's linear algebra. Each kernel of the run must also find its own entry in the cache."""
    script = (
        "import sys, sparsewords; sparsewords.train(sys.argv[1], preset='turbo', dim=8, epochs=1);"
        "print('numba.np.linalg' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script, corpus_file], text=True) for _ in range(2)]
    assert outputs[1] == "False\n"
