"""The command that makes word vectors from a sentence encoder."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sparsewords._core.errors import InputError, OptionError, plural
from sparsewords.cli.models import save_or_rescue, saving_before_stopping
from sparsewords.cli.output import AsJson, Encoding, Force, Quiet, TextColumn, Threads, print_json, progress_bar, say
from sparsewords.cli.train import Output
from sparsewords.encoders import api
from sparsewords.encoders.files import EXAMPLE
from sparsewords.io.decoding import Text
from sparsewords.io.outputs import check_output
from sparsewords.io.streams import one_stream


def _read_words(path: Path, encoding: str | None) -> list[str]:
    with one_stream(path) as stream:
        words = [word for line in Text(stream, encoding).lines() if (word := line.strip())]
    if not words:
        raise InputError(f"{path}: there are no words; write one word or phrase on each line")
    return words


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
    common_words: Annotated[
        int | None, typer.Option(help="How many of the encoder's own words to add. Default: 20,000 with a corpus.")
    ] = None,
    min_count: Annotated[int, typer.Option(help="Leave out the corpus's rarer words.")] = 2,
    phrases: Annotated[bool, typer.Option(help="Give the corpus's phrases vectors of their own.")] = True,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    threads: Threads = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Make word vectors from a sentence encoder."""
    if not corpus and not words:
        raise OptionError("give a corpus after the encoder's name, or a list of words with --words")
    check_output(output, "vectors", [*(corpus or ()), words, encoder], force)
    began = time.monotonic()
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            vectors = api.distil(
                encoder,
                _read_words(words, encoding) if words else (),
                corpus=corpus or None,
                common_words=common_words,
                min_count=min_count,
                phrases=phrases,
                text_column=text_column,
                encoding=encoding,
                threads=threads,
                callback=callback,
            )
        save_or_rescue(vectors, output)
        origin = vectors.metadata["encoder"]
        if as_json:
            print_json({"model": str(output), "words": len(vectors), "dim": vectors.dim, "encoder": origin})
            return
        say(f"Wrote {output} in {time.monotonic() - began:.0f} s.")
        say(f"{plural(len(vectors), 'word')} × {vectors.dim:,} dimensions.")
        say(f"Encoder: {origin['model']}, at revision {origin['revision']}.")
