"""Results on disk, so that an experiment can be stopped, continued, and shared among several processes."""

import fcntl
import json
from contextlib import contextmanager, suppress

from sparsewords.io.outputs import atomic_file


@contextmanager
def _locked(path, wait):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _write(path, text):
    with atomic_file(path) as file:
        file.write(text.encode())


def made(path, make):
    """`path`, after `make(path)` if it is not there yet. `make` must write it atomically."""
    with _locked(path, wait=True):
        if not path.exists():
            make(path)
    return path


def run_missing(folder, jobs):
    """`jobs` maps names to functions. Each is run unless it has a result, or another process is at it."""
    for name, job in jobs.items():
        with suppress(BlockingIOError), _locked(path := folder / f"{name}.json", wait=False):
            if not path.exists():
                result = job()
                _write(path, json.dumps(result))
                print(name, result, flush=True)


def results(folder, names):
    return {name: json.loads(path.read_text()) for name in names if (path := folder / f"{name}.json").exists()}


def remember_settings(folder, settings):
    """Refuse a folder whose results came from other settings."""
    path = made(folder / "settings.txt", lambda path: _write(path, settings))
    if path.read_text() != settings:
        raise SystemExit(f"{folder} holds results for {path.read_text()}; choose another --out")


def markdown(header, rows):
    return "".join("| " + " | ".join(map(str, cells)) + " |\n" for cells in (header, ["---"] * len(header), *rows))


def write_tables(folder, tables):
    """`tables` maps titles to Markdown."""
    text = "\n".join(f"## {title}\n\n{table}" for title, table in tables.items())
    _write(folder / "tables.md", text)
    print(f"{text}\nThe tables and figures are in {folder}.")
