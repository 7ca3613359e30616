"""Themes of short texts: their agreement with labels, what `apply` finds, and time and memory.

usage: python benchmarks/short_texts.py DATA grouping|apply|speed [PYTHON_WITH_BERTOPIC]
"""

import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from timing import measure, report, sparsewords

import sparsewords as sw
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import ONNX_COPY, locate

SETS = "banking77/test", "clinc150/test", "agnews/all", "snippets/all", "headlines/all"
BERTOPIC = """
import sys, numpy as np
from bertopic import BERTopic
from umap import UMAP
texts, vectors = open(sys.argv[1]).read().split("\\n"), np.load(sys.argv[2])
model = BERTopic(umap_model=UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0))
found, _ = model.fit_transform(texts, vectors)
np.save(sys.argv[3], model.reduce_outliers(texts, found, strategy="embeddings", embeddings=vectors))
"""


def read(name, most=None):
    lines = (DATA / f"classify/{name}.tsv").read_text("utf-8").split("\n")[1:]
    rows = [line.split("\t", 1) for line in lines if line and not line.startswith("oos\t")]
    random.Random(0).shuffle(rows)
    return tuple(map(list, zip(*rows[:most], strict=True)))


def bertopic(texts, vectors):
    """Its groups, and the cost of a fresh process that is given the vectors."""
    (FOLDER / "texts").write_text("\n".join(texts))
    np.save(FOLDER / "vectors.npy", vectors)
    cost = measure(PEER, "-c", BERTOPIC, *(FOLDER / name for name in ("texts", "vectors.npy", "groups.npy")))
    return np.load(FOLDER / "groups.npy"), cost


def grouping():
    for name in SETS:
        labels, texts = read(name, 4500)
        count = len(set(labels))
        words = TfidfVectorizer(min_df=2, stop_words="english", sublinear_tf=True).fit_transform(texts)
        vectors = Encoder(locate(ONNX_COPY), 2).encode(texts)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        groups = {
            "nmf": NMF(count, init="nndsvda", max_iter=60, random_state=0).fit_transform(words).argmax(axis=1),
            "kmeans": KMeans(count, n_init=3, random_state=0).fit_predict(vectors),
        }
        groups |= {"bertopic": bertopic(texts, vectors)[0]} if PEER else {}
        for encoder in (None, ONNX_COPY):
            for themes in (count, None):
                study = sw.find_themes(texts, themes=themes, encoder=encoder)
                row = ("encoder" if encoder else "words") + ("" if themes else f", own number ({len(study.themes)})")
                groups[row] = study.table()["main_theme"]
        report(name, **{key: 100 * normalized_mutual_info_score(labels, own) for key, own in groups.items()})


def apply():
    """Five intents are held back. One counts as found if it is the commonest among a new theme's rows."""
    earlier = list(zip(*read("banking77/train"), strict=True))
    labels, texts = read("banking77/test")
    for encoder in (None, ONNX_COPY):
        for seed in range(4):
            held = set(random.Random(seed).sample(sorted(set(labels)), 5))
            study = sw.find_themes([text for label, text in earlier if label not in held], encoder=encoder)
            coded = study.apply(texts)
            main = coded.table()["main_theme"]
            members = (
                [own for own, name in zip(labels, main, strict=True) if name == new.name]
                for new in coded.themes
                if new.new
            )
            commonest = [Counter(own).most_common(1)[0][0] for own in members if own]
            without = study.apply([text for label, text in zip(labels, texts, strict=True) if label not in held])
            report(
                f"{encoder or 'words'}, draw {seed}",
                found=len(held.intersection(commonest)),
                others=sum(label not in held for label in commonest),
                new_without_them=sum(theme.new for theme in without.themes),
                nmi=100 * normalized_mutual_info_score(labels, main),
            )


def find(texts, *flags):
    (FOLDER / "texts.tsv").write_text(
        "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts)), "utf-8"
    )
    return sparsewords("themes", "find", FOLDER / "texts.tsv", "-o", FOLDER / "study", "--quiet", *flags)


def speed():
    find(read("banking77/test", 300)[1])  # This fills the compile cache.
    for name in ("clinc150/test", "agnews/all"):
        texts = read(name, 4500)[1]
        report(name, **find(texts)._asdict())
        report(f"{name}, with the encoder", **find(texts, "--encoder", ONNX_COPY)._asdict())
        if PEER:
            report(
                f"{name}, BERTopic, less encoding",
                **bertopic(texts, Encoder(locate(ONNX_COPY), 2).encode(texts))[1]._asdict(),
            )
    lines = (DATA / "corpus/wikinews.txt").read_text("utf-8").replace('"', "").replace(". ", ".\n").split("\n")
    sentences = [" ".join(words) for line in lines if 5 <= len(words := line.split()) <= 40]
    report(f"{len(sentences[:200_000]):,} sentences", **find(sentences[:200_000])._asdict())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    DATA = Path(sys.argv[1])
    PEER = next(iter(sys.argv[3:]), None)
    with tempfile.TemporaryDirectory() as folder:
        FOLDER = Path(folder)
        {"grouping": grouping, "apply": apply, "speed": speed}[sys.argv[2]]()
