"""The commands that make word vectors, or prepare a corpus for that."""

import glob
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sparsewords._core.errors import InputError, OptionError, plural, without_credentials
from sparsewords._core.work import Interrupted, share_one_heap
from sparsewords.cli.flags import AsJson, Force, Output, Paths, Quiet, Vectors, with_options
from sparsewords.cli.output import (
    command_line,
    deliver,
    note,
    print_json,
    progress_bar,
    save_or_rescue,
    saving_before_stopping,
    say,
    table,
)
from sparsewords.corpus import preparing
from sparsewords.corpus.preparing import EncodeOptions
from sparsewords.encoders import distil as distilling
from sparsewords.encoders.files import EXAMPLE
from sparsewords.io.outputs import check_output
from sparsewords.io.shards import is_url
from sparsewords.io.streams import Text, one_stream
from sparsewords.sparse_coding import sparsify as coding
from sparsewords.text.tokenizer import TokenizerOptions
from sparsewords.training import train as training
from sparsewords.training.options import CHECKPOINT_FILE, PREDICTING_METHODS, TrainOptions


@with_options(TrainOptions)
def train(
    corpus: Annotated[
        list[str],
        typer.Argument(
            help="Files or folders, - for standard input, or an encoded corpus; with --ray, URLs too.",
            show_default=False,
        ),
    ],
    output: Output,
    *,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Learn word vectors from text."""
    checkpoint = options["checkpoint"]
    if checkpoint and (checkpoint / CHECKPOINT_FILE).resolve().is_relative_to(output.resolve()):
        raise OptionError(f"{output}: the checkpoint goes here, and would be overwritten; choose another output")
    patterns = [place.removeprefix("file://") for place in corpus if place.startswith("file://")]
    matches = [found for pattern in patterns for found in glob.glob(pattern, recursive=True)]
    check_output(output, "vectors", [*corpus, *matches, options["start"]], force)
    asked = TrainOptions(**options)
    share_one_heap()
    began = time.monotonic()
    places = [place if asked.ray and is_url(place) else Path(place) for place in corpus]
    try:
        with saving_before_stopping(), ExitStack() as stack:
            if asked.method in PREDICTING_METHODS and not checkpoint:
                options |= {"checkpoint": stack.enter_context(_rescue_folder(output)), "checkpoint_every": None}
            with progress_bar(quiet) as callback:
                vectors = training.train(places, callback=callback, **options)
            deliver(vectors, output, began, as_json)
    except Interrupted as stop:
        if stop.checkpoint:
            added = [] if checkpoint else ["--checkpoint", str(stop.checkpoint)]
            added += [] if asked.resume else ["--resume"]
            note(f"Stopped, with a checkpoint in {stop.checkpoint}. To go on:")
            note("  " + command_line(["sparsewords", *map(without_credentials, sys.argv[1:]), *added]))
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


@with_options(EncodeOptions)
def encode(
    corpus: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.", show_default=False)],
    *,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Tokenise a corpus once, for many runs of train."""
    with progress_bar(quiet) as callback:
        preparing.encode_corpus(corpus, output, callback=callback, **options)
    from sparsewords.corpus.encoding import read_stored  # This imports Numba, which is slow to load.

    file = read_stored(output)
    assert file
    encoded = file.encoded
    size = f"{plural(encoded.tokens, 'token')}, and a vocabulary of {len(encoded.words):,}"
    note(f"Wrote {output}: {size}. Give it to train, alone, in place of the text.")


@with_options(TokenizerOptions)
def preview(
    corpus: Paths,
    min_count: Annotated[int, typer.Option(min=1, help="Count the vocabulary that this would leave.")] = 5,
    *,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show how a corpus will be read, before a long run."""
    counts, files = preparing.summarise(corpus, TokenizerOptions(**options))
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


@with_options(coding.CodingOptions)
def sparsify(
    vectors: Vectors,
    output: Output,
    *,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Turn any vectors into sparse ones."""
    check_output(output, "vectors", [vectors, options["dictionary"]], force)
    began = time.monotonic()
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            codes = coding.sparsify(vectors, callback=callback, **options)
        deliver(codes, output, began, as_json)


def _read_words(path: Path, encoding: str | None) -> list[str]:
    with one_stream(path) as stream:
        words = [word for line in Text(stream, encoding).lines() if (word := line.strip())]
    if not words:
        raise InputError(f"{path}: there are no words; write one word or phrase on each line")
    return words


@with_options(distilling.DistilOptions, without=["corpus"])
def distil(
    encoder: Annotated[
        str, typer.Argument(help=f"A name on Hugging Face, such as {EXAMPLE}, or a folder.", show_default=False)
    ],
    output: Output,
    corpus: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders whose words get vectors.", show_default=False)
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More words or phrases, one on each line, the commonest first.")
    ] = None,
    *,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Make word vectors from a sentence encoder."""
    if not corpus and not words:
        raise OptionError("give a corpus after the encoder's name, or a list of words with --words")
    check_output(output, "vectors", [*(corpus or ()), words, encoder], force)
    began = time.monotonic()
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            listed = _read_words(words, options["encoding"]) if words else ()
            vectors = distilling.distil(encoder, listed, corpus=corpus or None, callback=callback, **options)
        save_or_rescue(vectors, output)
        origin = vectors.metadata["encoder"]
        if as_json:
            print_json({"model": str(output), "words": len(vectors), "dim": vectors.dim, "encoder": origin})
            return
        say(f"Wrote {output} in {time.monotonic() - began:.0f} s.")
        say(f"{plural(len(vectors), 'word')} × {vectors.dim:,} dimensions.")
        say(f"Encoder: {origin['model']}, at revision {origin['revision']}.")
