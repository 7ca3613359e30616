"""Sparse coding beside SPAMS (spams-bin) and scikit-learn; the three methods; and an overcomplete code.

All solvers get the same unit vectors, λ, atoms and passes, and are timed for learning and then coding every word.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import report, scores, sparsewords

import sparsewords as sw
from sparsewords._core.matrices import unit

ATOMS, L1, EPOCHS, BATCH = 300, 0.06, 5, 512


def objective(data, codes, atoms):
    """The mean of ½‖x − Da‖² + λ‖a‖₁, with each code at its best length, as ours are given their vector's."""
    assert np.linalg.norm(atoms, axis=1).max() < 1.001
    rebuilt, penalty = codes @ atoms, L1 * np.abs(codes).sum(axis=1)
    lengths = np.maximum((data * rebuilt).sum(axis=1) - penalty, 0) / np.maximum(np.square(rebuilt).sum(axis=1), 1e-12)
    return float(np.mean(np.square(data - lengths[:, None] * rebuilt).sum(axis=1) / 2 + lengths * penalty))


def ours(data, positive, threads):
    vectors = sw.WordVectors(map(str, range(len(data))), data)
    method = "nnse" if positive else "sc"
    codes = sw.sparsify(vectors, method=method, preset="paper", dim=ATOMS, l1=L1, epochs=EPOCHS, threads=threads)
    return codes.matrix.toarray(), codes.dictionary


def with_spams(data, positive, threads):
    import spams

    columns, shared = np.asfortranarray(data.T), {"lambda1": L1, "numThreads": threads}
    steps = EPOCHS * len(data) // BATCH
    atoms = spams.trainDL(columns, K=ATOMS, iter=steps, batchsize=BATCH, posAlpha=positive, verbose=False, **shared)
    return spams.lasso(columns, D=atoms, pos=positive, **shared).T.toarray(), atoms.T


def with_sklearn(data, positive, threads):
    """Coordinate descent, which is its quicker solver here."""
    from sklearn.decomposition import MiniBatchDictionaryLearning

    os.environ["PYTHONWARNINGS"] = "ignore"  # its processes warn thousands of times that a code has not converged
    learner = MiniBatchDictionaryLearning(
        ATOMS,
        alpha=L1,
        max_iter=EPOCHS,
        batch_size=BATCH,
        fit_algorithm="cd",
        transform_algorithm="lasso_cd",
        positive_code=positive,
        n_jobs=threads,
        random_state=0,
    )
    return learner.fit_transform(data), learner.components_


def solvers(args):
    data = unit(sw.load(args.vectors, limit=20_000).matrix)
    for name, positive in (("sc", False), ("nnse", True)):
        found = {}
        ours(data[:2000], positive, args.threads)  # compiles
        for solver, function in (("ours", ours), ("spams", with_spams), ("sklearn", with_sklearn)):
            began = time.perf_counter()
            codes, atoms = function(data, positive, args.threads)
            found[solver] = time.perf_counter() - began
            figures = {"objective": objective(data, codes, atoms), "zeros": float((codes == 0).mean())}
            report(f"{name} {solver}", seconds=found[solver], times_ours=found[solver] / found["ours"], **figures)


def commands(args, rows):
    judge = args.judge and sw.load(args.judge)
    report("input", **scores(sw.load(args.vectors, limit=40_000), judge))
    with tempfile.TemporaryDirectory() as folder:
        for flags in rows:
            shared = "-o", (model := Path(folder, "model")), "--limit", 40_000, "--threads", args.threads, "--quiet"
            cost, codes = sparsewords("sparsify", args.vectors, *shared, *flags.split()), sw.load(model)
            correlation = codes.metadata["coding"]["cosine_correlation"]
            report(flags, **cost._asdict(), **scores(codes, judge), cosine_correlation=correlation)
            report(f"{flags}, decoded", **scores(codes.decode()))


def main():
    parts = {
        "solvers": solvers,
        "methods": lambda args: commands(args, [f"--method {name}" for name in ("nnse", "sc", "rotate")]),
        "nonzeros": lambda args: commands(args, ["--nonzeros 30"]),
        "overcomplete": lambda args: commands(args, ["--method sc --dim 3000 --sparsity 0.96"]),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="dense vectors, most frequent word first")
    parser.add_argument("--judge", help="other vectors, that judge word intrusion")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args)


if __name__ == "__main__":
    main()
