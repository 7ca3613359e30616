"""Results on disk, so that an experiment can be stopped, continued, and shared among several processes."""

import fcntl
import json

from sparsewords.files.atomic import atomic_file


def run_missing(folder, jobs):
    """`jobs` maps names to functions. Each is run unless it has a result, or another process is at it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, job in jobs.items():
        with (folder / f"{name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if not (folder / f"{name}.json").exists():
                result = job()
                with atomic_file(folder / f"{name}.json") as file:
                    file.write(json.dumps(result).encode())
                print(name, result, flush=True)


def results(folder, names):
    return {name: json.loads(path.read_text()) for name in names if (path := folder / f"{name}.json").exists()}


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
