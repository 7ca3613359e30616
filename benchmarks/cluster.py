"""The default on a local Ray, beside the same on threads; and a projection from the bytes exchanged.

Times are for the whole command, Ray's start included. Run it with nothing else running.
"""

import argparse
from pathlib import Path

from timing import report, scores, sparsewords, warm_up

import sparsewords as sw
from sparsewords.training.distributed.rounds import round_ends

TOKENS, WORDS, CORES = 10**10, 1_000_000, 16  # of the projection; the cores are each machine's
LINKS = 1, 10, 25  # gigabits a second, each way


def project(record, words, words_per_core_second):
    """Assumes the measured bytes for each row, the measured speed for each core, and no overlap of the two."""
    workers, epochs = record["workers"], record["epochs"]
    row_bytes = record["bytes_per_round"] / words / (workers - 1)  # offered and merged, by one worker

    def plan(machines):
        rounds = len(round_ends(TOKENS * epochs, WORDS, machines, 500))
        sent = row_bytes * WORDS * (machines - 1) / machines
        return rounds, sent, TOKENS * epochs / (machines * CORES * words_per_core_second)

    for machines in (16, 64):
        rounds, sent, training = plan(machines)
        network = {f"network_seconds_at_{link}_gbit": rounds * sent * 8e-9 / link for link in LINKS}
        even = {"network_equals_training_at_gbit": rounds * sent * 8e-9 / training}
        figures = {"rounds": rounds, "mb_sent_by_each_per_round": sent / 1e6, "training_seconds": training}
        report(f"projection, {machines} machines", **figures, **network, **even)
    for link in LINKS:
        plans = ((machines, *plan(machines)) for machines in range(2, 10_000))
        limit = next((m for m, rounds, sent, training in plans if rounds * sent * 8e-9 / link >= training), None)
        report(f"projection, {link} gbit", network_equals_training_at_machines=limit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--judge", help="vectors that judge word intrusion")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 8])
    parser.add_argument("--out", type=Path, default=Path("results/cluster"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rows = {"threads": "--threads 2"} | {f"{n} workers": f"--ray local --workers {n} --threads 1" for n in args.workers}
    for flags in list(rows.values())[:2]:
        warm_up(args.out, *flags.split())
    seconds, records = {}, []
    for name, flags in rows.items():
        model = args.out / f"{name}.safetensors"
        cost = sparsewords("train", args.corpus, "-o", model, "--min-count", args.min_count, "-q", *flags.split())
        seconds[name], vectors = cost.seconds, sw.load(model)
        records.append(record := vectors.metadata["training"])
        traffic = (
            {"rounds": record["rounds"], "mb_per_round": record["bytes_per_round"] / 1e6} if "--ray" in flags else {}
        )
        figures = scores(vectors, args.judge and sw.load(args.judge))
        report(name, seconds=cost.seconds, speed_ratio=seconds["threads"] / cost.seconds, **traffic, **figures)
    # The fewest workers touch the most rows each, as all would in the long rounds of a large corpus.
    project(records[1], len(vectors), record["tokens"] * record["epochs"] / seconds["threads"] / 2)


if __name__ == "__main__":
    main()
