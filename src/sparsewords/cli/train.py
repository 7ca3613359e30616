"""The commands that read a corpus."""

import glob
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from sparsewords._core.errors import OptionError, plural, without_credentials
from sparsewords._core.machine import share_one_heap
from sparsewords._core.progress import Interrupted
from sparsewords.cli.models import deliver, saving_before_stopping
from sparsewords.cli.output import (
    AsJson,
    Encoding,
    Force,
    Quiet,
    TextColumn,
    Threads,
    Verbatim,
    note,
    print_json,
    progress_bar,
    say,
    table,
)
from sparsewords.cli.shell import command_line
from sparsewords.corpus.counting import summarise
from sparsewords.io.outputs import check_output
from sparsewords.io.shards import is_url
from sparsewords.text.corpus import Corpus
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training import api as training
from sparsewords.training.registry import LEARNERS
from sparsewords.training.word2vec.options import CHECKPOINT_FILE
from sparsewords.training.word2vec.recipes import DEFAULT_PRESET, METHODS, PRESETS

Paths: TypeAlias = Annotated[
    list[Path], typer.Argument(help="Files or folders, or - for standard input.", show_default=False)
]
Output: TypeAlias = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.", show_default=False)]
Rule: TypeAlias = Annotated[
    str,
    typer.Option(
        "--tokenizer",
        help="words; signs (which keeps ! ? and emoji); or whitespace (pre-tokenised text, taken as it is).",
    ),
]
Phrases: TypeAlias = Annotated[
    bool, typer.Option("--phrases", help="Find phrases, such as social security, and make each one word.")
]
Nonzeros: TypeAlias = Annotated[
    int | None,
    typer.Option(
        metavar="K", help="No word gets more than K values. This replaces --sparsity, and widens the default --dim."
    ),
]
Seed: TypeAlias = Annotated[int, typer.Option(help="With one thread, the same seed gives the same bytes.")]


def train(
    corpus: Annotated[
        list[str],
        typer.Argument(
            help="Files or folders, - for standard input, or an encoded corpus; with --ray, URLs too.",
            show_default=False,
        ),
    ],
    output: Output,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(LEARNERS)}.")] = "cbow",
    preset: Annotated[
        str | None,
        typer.Option(help=f"A recipe: {', '.join(PRESETS)}. The quickest is turbo. Default: {DEFAULT_PRESET}."),
    ] = None,
    sparsity: Annotated[float | None, typer.Option(help="The share of zeros to reach. Default: 0.9.")] = None,
    l1: Annotated[float | None, typer.Option("--l1", help="A fixed penalty, in place of --sparsity.")] = None,
    nonzeros: Nonzeros = None,
    nonnegative: Annotated[
        bool | None,
        typer.Option("--nonnegative/--signed", help="Whether values must be positive. Default: the preset's."),
    ] = None,
    dim: Annotated[int | None, typer.Option(help="Dimensions. Default: 300; for ppmi, all contexts.")] = None,
    window: Annotated[int | None, typer.Option(help="Context words on each side. Default: 10.")] = None,
    negative: Annotated[int | None, typer.Option(help="Negative samples for each word. Default: 10.")] = None,
    min_count: Annotated[int | None, typer.Option(help="Leave out rarer words. Default: 5; under paper, 20.")] = None,
    sample: Annotated[
        float | None,
        typer.Option(help="Thin out words more frequent than this share; 0 keeps all. Default: the preset's."),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="Passes over the corpus. Default: the preset's, and more for a small corpus.")
    ] = None,
    alpha: Annotated[float | None, typer.Option(help="The starting learning rate. Default: the preset's.")] = None,
    threads: Threads = None,
    seed: Seed = 0,
    tokenizer: Rule = "words",
    phrases: Phrases = False,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    verbatim: Verbatim = False,
    checkpoint: Annotated[Path | None, typer.Option(help="A folder to save the run in as it goes.")] = None,
    checkpoint_every: Annotated[float, typer.Option(help="Seconds between checkpoints, besides each epoch's.")] = 600,
    resume: Annotated[bool, typer.Option("--resume", help="Continue from --checkpoint.")] = False,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on Ray: local, or a cluster's HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="With --ray; each has --threads. Default: 2 locally, or one for each node.")
    ] = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Learn word vectors from text."""
    if resume and checkpoint is None:
        raise OptionError("--resume needs --checkpoint DIR")
    if checkpoint and (checkpoint / CHECKPOINT_FILE).resolve().is_relative_to(output.resolve()):
        raise OptionError(f"{output}: the checkpoint goes here, and would be overwritten; choose another output")
    patterns = [place.removeprefix("file://") for place in corpus if place.startswith("file://")]
    matches = [found for pattern in patterns for found in glob.glob(pattern, recursive=True)]
    check_output(output, "vectors", [*corpus, *matches], force)
    share_one_heap()
    began = time.monotonic()
    places = [place if ray and is_url(place) else Path(place) for place in corpus]
    folder_to_use = _rescue_folder(output) if method in METHODS and not checkpoint else nullcontext(checkpoint)
    try:
        with saving_before_stopping(), folder_to_use as folder:
            with progress_bar(quiet) as callback:
                vectors = training.train(
                    places,
                    method=method,
                    preset=preset,
                    sparsity=sparsity,
                    l1=l1,
                    nonzeros=nonzeros,
                    nonnegative=nonnegative,
                    dim=dim,
                    window=window,
                    negative=negative,
                    min_count=min_count,
                    sample=sample,
                    epochs=epochs,
                    alpha=alpha,
                    threads=threads,
                    seed=seed,
                    tokenizer=tokenizer,
                    phrases=phrases,
                    text_column=text_column,
                    encoding=encoding,
                    verbatim=verbatim,
                    checkpoint=folder,
                    checkpoint_every=checkpoint_every if checkpoint else None,
                    resume=resume,
                    ray=ray,
                    workers=workers,
                    callback=callback,
                )
            deliver(vectors, output, began, as_json)
    except Interrupted as stop:
        if stop.checkpoint:
            added = [] if checkpoint else ["--checkpoint", str(stop.checkpoint)]
            note(f"Stopped, with a checkpoint in {stop.checkpoint}. To go on:")
            note(
                "  "
                + command_line(
                    ["sparsewords", *map(without_credentials, sys.argv[1:]), *added, *([] if resume else ["--resume"])]
                )
            )
        else:
            note("Stopped, with no checkpoint.")
        raise typer.Exit(128 + stop.signal_number) from None


@contextmanager
def _rescue_folder(output: Path) -> Iterator[Path]:
    """Where a run without --checkpoint is saved if it is stopped. It holds no earlier run, and goes if empty."""
    beside = output.resolve() if output.is_symlink() else output
    folders = (beside.with_name(f"{beside.name}.checkpoint{number or ''}") for number in range(10**6))
    folder = next(folder for folder in folders if not folder.is_file() and not (folder / CHECKPOINT_FILE).exists())
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def encode(
    corpus: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.", show_default=False)],
    min_count: Annotated[int, typer.Option(help="Leave out rarer words; train can raise it.")] = 5,
    tokenizer: Rule = "words",
    phrases: Phrases = False,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    verbatim: Verbatim = False,
    threads: Threads = None,
    quiet: Quiet = False,
    force: Force = False,
) -> None:
    """Tokenise a corpus once, for many runs of train."""
    with progress_bar(quiet) as callback:
        training.encode_corpus(
            corpus,
            output,
            min_count=min_count,
            tokenizer=tokenizer,
            phrases=phrases,
            text_column=text_column,
            encoding=encoding,
            verbatim=verbatim,
            threads=threads,
            callback=callback,
            force=force,
        )

    from sparsewords.corpus import stored  # This imports Numba, which is slow to load.

    file = stored.read(output)
    assert file
    encoded = file.encoded
    size = f"{plural(encoded.tokens, 'token')}, and a vocabulary of {len(encoded.words):,}"
    note(f"Wrote {output}: {size}. Give it to train, alone, in place of the text.")


def preview(
    corpus: Paths,
    min_count: Annotated[int, typer.Option(min=1, help="Count the vocabulary that this would leave.")] = 5,
    tokenizer: Rule = "words",
    text_column: TextColumn = None,
    encoding: Encoding = None,
    verbatim: Verbatim = False,
    as_json: AsJson = False,
) -> None:
    """Show how a corpus will be read, before a long run."""
    counts, files = summarise(Corpus(corpus, ReadOptions(text_column, encoding, verbatim)), Tokenizer(tokenizer))
    vocabulary = sum(count >= min_count for count in counts.values())
    common = counts.most_common(20)
    if as_json:
        totals = {
            "tokens": counts.total(),
            "distinct": len(counts),
            "vocabulary": vocabulary,
            "most_common": dict(common),
        }
        print_json({"files": [asdict(file) for file in files], **totals})
        return
    table(
        ["file", "read as", "encoding", "repairs", "lines", "tokens", "skipped rows", "first tokens"],
        [
            (
                f.name,
                f"{f.kind}: {f.column}" if f.column else f.kind,
                f.encoding or "-",
                " ".join(f.repairs) or "-",
                f"{f.lines:,}",
                f"{f.tokens:,}",
                f.skipped_rows,
                " ".join(f.first_tokens)[:80],
            )
            for f in files
        ],
        "llllrrrl",
    )
    say()
    say(
        f"{plural(counts.total(), 'token')}, {len(counts):,} distinct, "
        f"of which {vocabulary:,} occur {min_count} times or more."
    )
    say(f"Most common: {' '.join(word for word, _ in common)}")
