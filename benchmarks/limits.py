"""Extreme input, with the address space capped at 2 GB: what it costs to train on it, or to refuse it. Linux only."""

import resource
import tempfile
from pathlib import Path

import numpy as np
from timing import sparsewords, warm_up

SMALL = "--preset", "fast", "--dim", 16, "--negative", 2, "--epochs", 1, "--sample", 1e-6, "--threads", 2, "--quiet"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    warm_up(folder)
    data, model = folder / "input", folder / "model.safetensors"
    words = (" ".join(f"word{n}" for n in np.random.default_rng(0).zipf(1.3, 100_000) % 5000) + " ").encode()
    distinct = (
        (" ".join(f"t{n} a b" for n in range(start, start + 100)) + "\n").encode() for start in range(0, 10**7, 100)
    )
    train = "train", data, "-o", model
    for title, chunks, arguments, status in (
        ("a line of 1 GB", [words] * (10**9 // len(words)), (*train, *SMALL), 0),
        ("ten million distinct tokens", distinct, (*train, *SMALL), 0),
        ("a token of 1 GB", [b"x" * 10**6] * 1000, train, 1),
        ("the same, as vectors", None, ("info", data), 1),
        ("a header of 10¹² rows", [b"1000000000000 300\na" + b" 1" * 300], ("info", data), 1),
        ("a model too large", [words], (*train, "--dim", 200_000), 1),
    ):
        if chunks:
            with data.open("wb") as file:
                file.writelines(chunks)
        cost = sparsewords(*arguments, status=status, preexec_fn=cap)
        print(
            f"{title}: {'refused' if status else 'trained'} in {cost.seconds:.1f} s and {cost.megabytes:.0f} MB",
            flush=True,
        )
