"""The classifier's speed beside PyTorch and fastText. Needs torch and fasttext-wheel.

usage: classifier.py DATA [PRESET], where DATA is a folder laid out as docs/results.md describes
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from timing import python, seconds, sparsewords

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer

THREADS, BATCH, TORCH_STEPS = 2, 32, 40
FASTTEXT = """
import sys, fasttext
fasttext.train_supervised(sys.argv[1], wordNgrams=2, epoch=25, lr=0.5, thread=2, verbose=0).save_model(sys.argv[2])
"""
tokenize = Tokenizer("signs")


def our_epoch(train, glove):
    """The second epoch of the paper's model, with next to no development set to score."""
    times, dev = [], (train.texts[:2], train.labels[:2])
    sw.train_classifier(
        train.texts,
        train.labels,
        vectors=glove,
        dev=dev,
        preset="paper",
        epochs=2,
        batch_size=BATCH,
        threads=THREADS,
        unseen_words=0,
        callback=lambda _: times.append(time.perf_counter()),
    )
    return times[-1] - times[-2]


def torch_epoch(train, glove):
    """The same model written plainly, over the training vocabulary. Its steps all cost the same, so a few are timed."""
    torch.set_num_threads(THREADS)
    rows, labels = {}, torch.tensor(np.unique(train.labels, return_inverse=True)[1])
    texts = [
        torch.tensor([rows.setdefault(w, len(rows)) for w in tokenize(t) if w in glove], dtype=int) for t in train.texts
    ]
    vectors = torch.tensor(np.array([glove[word] for word in rows]))
    mask = torch.nn.Parameter(torch.ones_like(vectors))
    hidden = [part for _ in range(3) for part in (torch.nn.Linear(300, 300), torch.nn.ReLU(), torch.nn.Dropout(0.5))]
    layers = torch.nn.Sequential(*hidden, torch.nn.Linear(300, int(labels.max()) + 1))
    optimiser = torch.optim.Adam([{"params": [mask]}, {"params": layers.parameters(), "weight_decay": 1e-4}], 1e-4)

    def steps(count):
        for batch in torch.randperm(len(texts)).split(BATCH)[:count]:
            offsets = torch.tensor([0, *(len(texts[i]) for i in batch[:-1])]).cumsum(0)
            pooled = torch.nn.functional.embedding_bag(
                torch.cat([texts[i] for i in batch]), vectors * mask.relu(), offsets
            )
            loss = torch.nn.functional.cross_entropy(layers(pooled), labels[batch]) + 1e-6 * mask.abs().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    steps(3)
    return seconds(lambda: steps(TORCH_STEPS)) / TORCH_STEPS * len(texts) / BATCH


def fasttext_model(source, folder):
    data = sw.read_labelled(source)
    lines = (
        f"__label__{label} {' '.join(tokenize(text))}\n" for text, label in zip(data.texts, data.labels, strict=True)
    )
    (folder / "fasttext.txt").write_text("".join(lines))
    return python(FASTTEXT, folder / "fasttext.txt", folder / "fasttext.bin")


def main(data, folder, preset="pruned"):
    vectors, model = data / "glove-300d.bin", folder / "model.safetensors"
    sst, imdb = data / "classify/sst-fine/train.tsv", data / "classify/imdb/train.tsv"
    options = "-o", model, "--preset", preset, "--vectors", vectors, "--threads", THREADS, "--quiet"
    sparsewords("classifier", "train", sst, *options)
    (one := folder / "one.txt").write_text("a gripping film\n")
    first = sparsewords("classifier", "predict", model, one)
    print(
        f"SST model: {model.stat().st_size / 1e6:.1f} MB; from process start to the first answer {first.seconds:.2f} s"
    )
    classifier, texts = sw.load_classifier(model), sw.read_labelled(sst).texts
    print(
        f"prediction: {len(texts) / seconds(lambda: classifier.predict(texts), 3):,.0f} sentences a second", flush=True
    )
    ours, theirs = sparsewords("classifier", "train", imdb, *options), fasttext_model(imdb, folder)
    print(
        f"IMDB: {ours.seconds:.0f} s and {ours.megabytes:.0f} MB; "
        f"fastText {theirs.seconds:.0f} s and {theirs.megabytes:.0f} MB"
    )
    glove = sw.load(vectors)
    for name, path in (("SST", sst), ("IMDB", imdb)):
        ours, theirs = our_epoch(sw.read_labelled(path), glove), torch_epoch(sw.read_labelled(path), glove)
        print(f"an epoch of {name}: {ours:.2f} s; PyTorch {theirs:.1f} s, {theirs / ours:.0f}x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name), *sys.argv[2:3])
