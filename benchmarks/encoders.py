"""Vectors from a sentence encoder beside GloVe: as words, as a classifier's start, and summed over sentences."""

import argparse
import tempfile
import warnings
from pathlib import Path

import desk
import numpy as np
from scipy.stats import spearmanr
from timing import report, scores, sparsewords

import sparsewords as sw
from sparsewords._core.matrices import unit
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import ONNX_COPY, locate

WORDS = 40_000


def words(args):
    glove = sw.load(args.data / "glove-300d.bin", limit=WORDS)
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "words.txt")
        listed.write_text("\n".join(glove.words), "utf-8")
        cost = sparsewords("distil", args.encoder, "--words", listed, "-o", Path(folder, "model"), "--quiet")
        report("words: encoder", **cost._asdict(), **scores(sw.load(Path(folder, "model"))))
    report("words: GloVe", **scores(glove))


def classifiers(args):
    folder = args.data / "classify"
    train, dev, test = (desk.read(folder / "sst-fine", part) for part in ("train", "dev", "test"))
    starts = {"encoder": {"encoder": args.encoder}, "GloVe": {"vectors": sw.load(args.data / "glove-300d.bin")}}
    for name, start in starts.items():
        sst = sw.train_classifier(*train, dev=dev, **start).test(*test).accuracy
        report(f"classifiers: {name}", sst=100 * sst, few=100 * desk.few(desk.Ours(**start), folder)["accuracy"])


def sentences(args):
    rows = [line.split("\t") for line in (args.data / "sentences/stsb-dev.tsv").read_text("utf-8").splitlines()[1:]]
    ratings, first, second = zip(*rows, strict=True)

    def score(name, embed):
        cosines = (unit(embed(first)) * unit(embed(second))).sum(axis=1)
        report(f"sentences: {name}", spearman=100 * spearmanr(cosines, np.array(ratings, float)).statistic)

    score("the encoder itself", Encoder(locate(args.encoder), 2).encode)
    starts = {
        "encoder": sw.distil(args.encoder, corpus=[*first, *second], min_count=1),
        "GloVe": sw.load(args.data / "glove-300d.bin", limit=WORDS),
    }
    for name, dense in starts.items():
        forms = {"dense": dense, "sparse": sw.sparsify(dense), "30 values": sw.sparsify(dense, nonzeros=30)}
        for form, vectors in forms.items():
            score(f"{name}, {form}", lambda texts, vectors=vectors: vectors.embed(texts).toarray())


def main():
    parts = {part.__name__: part for part in (words, classifiers, sentences)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--encoder", default=ONNX_COPY)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore", sw.SparsewordsWarning)
    for name in args.parts:
        parts[name](args)


if __name__ == "__main__":
    main()
