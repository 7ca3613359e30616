import gzip
import os
import subprocess
import sys

import pytest

from sparsewords.io.outputs import atomic_file, check_writable


def test_a_failed_write_leaves_the_earlier_file(write):
    path = write("out", "earlier")

    def fail():
        with atomic_file(path) as file:
            file.write(b"later")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert path.read_text() == "earlier"
    assert os.listdir(path.parent) == ["out"]


@pytest.mark.parametrize("format_name", ["native", "word2vec", "word2vec-binary", "npz", "projector"])
def test_a_full_disk_leaves_the_earlier_file(model_file, write, format_name):
    path = write("out", "earlier")
    script = (
        "import resource, sys; from sparsewords.cli import main; sys.dont_write_bytecode = True;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); main()"
    )
    arguments = "convert", model_file, path, "--format", format_name, "--force"
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {path}: cannot write")
    assert result.stderr.count("\n") == 1
    assert path.read_text() == "earlier"
    assert os.listdir(path.parent) == ["out"]


def test_links_and_permissions_survive(write, vectors):
    target = write("target", "earlier")
    target.chmod(0o640)
    (link := target.with_name("link")).symlink_to(target)
    vectors.save(link, force=True)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    vectors.save(new := target.with_name("new"))
    assert new.stat().st_mode == write("plain", "").stat().st_mode


def test_the_name_chooses_compression(tmp_path):
    with atomic_file(tmp_path / "a.gz") as file:
        file.write(b"text")
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == b"text"


def test_unwritable_places_are_found_early(tmp_path):
    for path, cause in ((tmp_path, "is a folder"), (tmp_path / "no" / "a", "does not exist")):
        with pytest.raises(OSError, match=cause):
            check_writable(path)
    check_writable(tmp_path / "a")
    assert not os.listdir(tmp_path)
