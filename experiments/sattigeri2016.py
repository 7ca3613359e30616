"""The tables and figures of Sattigeri and Thiagarajan (2016). It can be stopped, continued, and run in several
processes at once.

It needs the [plot] extra, and fasttext-wheel for that peer. Tables 2 to 5 and the figures come from the paper's real
mask, trained on the first split of each data set, or with --preset from another recipe.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from cache import made, markdown, write_tables
from sattigeri2016_accuracy import OURS, PEERS, load, split, table_1

import sparsewords as sw
from sparsewords import plot

NAMES = {"sst-fine": "SST", "subj": "SUBJ", "reuters": "Reuters"}
MAPPED_TEXTS, MAPPED_WORDS = 1000, 60


class Study:
    """One data set's classifier, and the words that it saw, before and after the mask."""

    def __init__(self, args, name):
        self.glove = load(args.data / "glove-300d.bin")
        self.train, dev, self.test = split(args.data / "classify" / name, 0)

        def make(path):
            options = {"vectors": self.glove, "dev": dev, "preset": args.preset, "threads": args.threads}
            sw.train_classifier(*self.train, **options).save(path)

        self.classifier = sw.load_classifier(made(args.out / "models" / f"{args.preset}-{name}.safetensors", make))
        vectors = self.classifier.vectors
        seen = [word for word, count in zip(vectors.words, vectors.counts, strict=True) if count and word in self.glove]
        self.original, self.masked = (
            sw.WordVectors(seen, np.array([v[w] for w in seen])) for v in (self.glove, vectors)
        )

    def sides(self):
        return self.original, self.masked


def sizes(vectors):
    return np.abs(np.array([vectors[word] for word in vectors.words]))


def largest(vectors, values, count):
    return ", ".join(vectors.words[row] for row in np.argsort(-values)[:count] if values[row]) or "(all zero)"


def neighbours(sst, reuters):
    def near(vectors, word):
        found = vectors.most_similar(word, topn=4) if word in vectors else []
        return ", ".join(other for other, cosine in found if cosine > 0) or "(all zero, or not seen)"

    models = sst.masked, reuters.masked, sst.glove
    rows = [[word, *(near(vectors, word) for vectors in models)] for word in ("uncomfortable", "president")]
    return markdown(["", "SST's mask", "Reuters' mask", "Original"], rows)


def dimensions(study, numbers):
    sides = [(vectors, sizes(vectors)) for vectors in study.sides()]
    rows = [[n, *(largest(vectors, values[:, n], 5) for vectors, values in sides)] for n in numbers]
    return markdown(["Dimension", "Original", "Masked"], rows)


def longest_words(study):
    return markdown(["Original", "Masked"], [[largest(v, sizes(v).sum(axis=1), 10) for v in study.sides()]])


def figures(studies):
    """Each figure's name, and how to draw it. Captions and text disagree on the data of 5 and 6, so both are drawn."""
    subj, random = studies["subj"], np.random.default_rng(0)
    chosen = random.permutation(len(subj.test[0]))[:MAPPED_TEXTS]
    texts, labels = ([column[row] for row in chosen] for column in subj.test)
    yield "1-subj", functools.partial(plot.text_map, subj.glove, subj.classifier, texts, labels)
    yield "4-subj", functools.partial(plot.convergence, subj.classifier)
    for name in ("reuters", "sst-fine"):
        yield f"5-{name}", functools.partial(plot.norms, subj.glove, studies[name].classifier)
    for name in ("sst-fine", "subj"):
        classifier = studies[name].classifier
        each = MAPPED_WORDS // len(classifier.labels)
        telling = dict.fromkeys(
            word for label in classifier.labels for word, _ in classifier.top_words(label, topn=each)
        )
        yield f"6-{name}", functools.partial(plot.word_map, subj.glove, classifier, telling)
    for label in subj.classifier.labels:
        text = min((t for t, own in zip(texts, labels, strict=True) if own == label), key=lambda t: abs(len(t) - 90))
        yield f"7-{label}", functools.partial(plot.text_words, subj.glove, subj.classifier, text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--models", nargs="*", choices=OURS | PEERS, default=[*OURS, *PEERS], help="Table 1's rows")
    parser.add_argument("--preset", choices=("paper", "quality", "pruned"), default="paper")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/sattigeri2016"))
    args = parser.parse_args()
    for path in (args.data / "glove-300d.bin", args.data / "classify"):
        if not path.exists():
            parser.error(f"{path} is missing")
    tables, studies = {"Table 1": table_1(args)}, {name: Study(args, name) for name in NAMES}
    subj = studies["subj"]
    tables["Table 2"] = neighbours(studies["sst-fine"], studies["reuters"])
    for name in ("reuters", "sst-fine"):
        at_random = np.random.default_rng(0).choice(subj.glove.dim, 4, replace=False)
        tables[f"Table 3, on {NAMES[name]}"] = dimensions(studies[name], at_random)
    tables["Table 4"] = longest_words(subj)
    tables["Table 5"] = dimensions(subj, np.argsort(-sizes(subj.masked).sum(axis=0))[:5])
    (folder := args.out / args.preset).mkdir(exist_ok=True)
    for name, draw in figures(studies):
        draw().savefig(folder / f"figure-{name}.png")
    write_tables(folder, tables)


if __name__ == "__main__":
    main()
