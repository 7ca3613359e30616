"""Whole commands, from text to saved model, beside gensim's corpus_file mode. Run it with nothing else running.

The corpus should be tokenised already, so that both see the same words. Models stay in the output folder.
"""

import argparse
from pathlib import Path

from timing import python, report, sparsewords, warm_up

GENSIM = """
import sys
from gensim.models import Word2Vec
corpus, out = sys.argv[1:3]
min_count, threads, skipgram, epochs = map(int, sys.argv[3:])
model = Word2Vec(corpus_file=corpus, vector_size=300, window=10, negative=10, min_count=min_count, sample=1e-4,
                 epochs=epochs, workers=threads, sg=skipgram, alpha=0.025 if skipgram else 0.05)
model.wv.save_word2vec_format(out, binary=True)
"""
FASTTEXT = """
import sys
import fasttext, numpy, sparsewords
corpus, out = sys.argv[1:3]
min_count, threads = map(int, sys.argv[3:])
model = fasttext.train_unsupervised(corpus, "cbow", dim=300, minCount=min_count, thread=threads, verbose=0)
words = [word for word in model.words if word != "</s>"]
sparsewords.WordVectors(words, numpy.array([model[word] for word in words])).save(out, format="word2vec-binary")
"""
SAME = "--dim 300 --window 10 --negative 10 --sample 1e-4"
ROWS = {  # name: (the gensim row that it is timed against, flags)
    "turbo": ("gensim-cbow", "--preset turbo"),
    "fast": ("gensim-cbow", "--preset fast"),
    "default": ("gensim-cbow", "--dim 300 --sparsity 0.9"),
    "default-dense": ("gensim-cbow", "--dim 300 --sparsity 0"),
    "nonzeros": ("gensim-cbow", "--nonzeros 30"),
    "quality": ("gensim-cbow", "--preset quality"),
    "fasttext": ("gensim-cbow", None),  # It has its own defaults, but for the dimensions and the minimum count.
    "dense-cbow": ("gensim-cbow", f"--preset word2vec {SAME} --epochs 5"),
    "paper": ("gensim-cbow", f"--preset paper {SAME} --epochs 5"),
    "dense-skipgram": ("gensim-skipgram", f"--preset word2vec --method skipgram {SAME} --epochs 1"),
    "turbo-skipgram": ("gensim-skipgram", "--preset turbo --method skipgram"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=1, help="of each of our rows, under as many seeds")
    parser.add_argument("--out", type=Path, default=Path("results/training"))
    parser.add_argument("--no-scores", action="store_true", help="skip sparsewords evaluate")
    parser.add_argument("--no-peers", action="store_true", help="skip gensim, as when comparing two of our versions")
    parser.add_argument("--judge", help="vectors that judge word intrusion")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    costs, models = {}, []

    def record(name, peer, model, cost):
        costs[name] = cost
        models.append(model)
        ratio = costs[peer].seconds / cost.seconds if peer in costs else None
        report(name, **cost._asdict(), speed_ratio=ratio, file_mb=model.stat().st_size / 1e6)

    for name in args.rows:
        peer, flags = ROWS[name]
        if peer not in costs and not args.no_peers:
            model, method = args.out / f"{peer}.bin", (1, 1) if peer == "gensim-skipgram" else (0, 5)
            record(peer, peer, model, python(GENSIM, args.corpus, model, args.min_count, args.threads, *method))
        if flags is None:
            model = args.out / f"{name}.bin"
            record(name, peer, model, python(FASTTEXT, args.corpus, model, args.min_count, args.threads))
            continue
        warm_up(args.out, *flags.split())
        for seed in range(args.runs):
            model = args.out / f"{name}-{seed}.safetensors"
            own = "--min-count", args.min_count, "--threads", args.threads, "--seed", seed, *flags.split()
            record(name, peer, model, sparsewords("train", args.corpus, "-o", model, "--quiet", *own))
    if not args.no_scores:
        from sparsewords.cli.app import run

        run(["evaluate", *map(str, models), *(["--judge", args.judge] if args.judge else [])])


if __name__ == "__main__":
    main()
