"""The command that makes existing vectors sparse."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sparsewords.cli.models import deliver, saving_before_stopping
from sparsewords.cli.output import AsJson, Encoding, Force, Quiet, Threads, progress_bar
from sparsewords.cli.queries import Limit, Vectors
from sparsewords.cli.train import Nonzeros, Output, Seed
from sparsewords.io.outputs import check_output
from sparsewords.sparse_coding import api
from sparsewords.sparse_coding.options import DEFAULT_METHOD, METHODS


def sparsify(
    vectors: Vectors,
    output: Output,
    method: Annotated[str | None, typer.Option(help=f"{', '.join(METHODS)}. Default: {DEFAULT_METHOD}.")] = None,
    preset: Annotated[
        str | None, typer.Option(help="A recipe: quality, or paper for the plain objective. Default: quality.")
    ] = None,
    dim: Annotated[
        int | None, typer.Option(help="The codes' dimensions. Default: the input's; at most 300 if that is sparse.")
    ] = None,
    sparsity: Annotated[float | None, typer.Option(help="The share of zeros to reach. Default: 0.9.")] = None,
    l1: Annotated[
        float | None,
        typer.Option("--l1", help="A fixed penalty on unit vectors, such as 0.05, in place of --sparsity."),
    ] = None,
    nonzeros: Nonzeros = None,
    tau: Annotated[
        float | None, typer.Option(help="A penalty on the dictionary, such as 1e-5, in place of a limit on its atoms.")
    ] = None,
    nonnegative: Annotated[
        bool | None,
        typer.Option("--nonnegative/--signed", help="Whether sc may use only positive values. Default: signed."),
    ] = None,
    binary: Annotated[bool, typer.Option("--binary", help="Non-negative codes, with every value set to 1.")] = False,
    dictionary: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Learn nothing: encode as this earlier result was encoded.")
    ] = None,
    limit: Limit = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the words. Default: by their number.")] = None,
    threads: Threads = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Turn any vectors into sparse ones."""
    check_output(output, "vectors", [vectors, dictionary], force)
    began = time.monotonic()
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            codes = api.sparsify(
                vectors,
                method=method,
                preset=preset,
                dim=dim,
                sparsity=sparsity,
                l1=l1,
                nonzeros=nonzeros,
                tau=tau,
                nonnegative=nonnegative,
                binary=binary,
                dictionary=dictionary,
                limit=limit,
                epochs=epochs,
                threads=threads,
                seed=seed,
                encoding=encoding,
                callback=callback,
            )
        deliver(codes, output, began, as_json)
