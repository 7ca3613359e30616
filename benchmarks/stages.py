"""Where the time and the memory of `train` go, and what share of its work is serial.

The calling thread does all that is not shared out, so the serial share is its CPU time over that of all threads.
That counts its own part of a threaded matrix product.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from timing import report


class Stages:
    """A callback that reports on each stage as it ends."""

    def __init__(self):
        self.stage = "importing"
        self.began = self.clocks()

    @staticmethod
    def clocks():
        return time.perf_counter(), time.thread_time(), time.process_time()

    def enter(self, stage):
        if stage != self.stage:
            seconds, serial, cpu = (now - then for now, then in zip(self.clocks(), self.began, strict=True))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-6
            report(self.stage, seconds=seconds, cpu_seconds=cpu, serial_seconds=serial, peak_mb_so_far=peak)
            self.stage = stage
            self.began = self.clocks()

    def __call__(self, progress):
        self.enter(progress.stage)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--preset")
    parser.add_argument("--method", default="cbow")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--threads", type=int, default=2)
    options = vars(parser.parse_args())
    stages = Stages()

    import sparsewords as sw

    vectors = sw.train(**options, callback=stages)
    stages.enter("saving")
    with tempfile.TemporaryDirectory() as folder:
        vectors.save(Path(folder) / "model.safetensors")
    stages.enter("done")
    report("all", cpu_seconds=time.process_time(), serial_share=time.thread_time() / time.process_time())


if __name__ == "__main__":
    main()
