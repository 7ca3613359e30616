"""Saving a run and taking it up again.

A checkpoint is a model file, with the vectors as they stood, plus the run's state. So `load` opens any of them.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparsewords._core.errors import InputError, warn
from sparsewords.io import container
from sparsewords.io.atomic import check_writable
from sparsewords.io.container import Container
from sparsewords.io.locks import locked
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.vectors import storage

if TYPE_CHECKING:
    from sparsewords.training.word2vec.run import Run

FILE_NAME = "checkpoint.safetensors"
LOCK_WAIT_SECONDS = 0.5  # A writer that clears abandoned files holds a free lock for a moment.


def _is_of_corpus(earlier: Container, run: "Run", fingerprint: str) -> bool:
    """A checkpoint may hold a plain digest in place of the fingerprint, which only one machine can take."""
    if "corpus_sha256" not in earlier.description:
        return earlier.field("corpus_fingerprint", str) == fingerprint
    if not len(run.corpus.ids):
        raise InputError(f"{earlier.name}: this checkpoint can be resumed only on one machine; leave out --ray")
    digest = hashlib.sha256(container.pack_strings(run.corpus.words).data)
    digest.update(run.corpus.ids.data)
    return earlier.field("corpus_sha256", str) == digest.hexdigest()


class Checkpoints:
    """A folder that holds one run's latest checkpoint."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._file = Path(folder, FILE_NAME)
        self._earlier: Container | None = None
        self._corpus: str | None = None
        self._failing = False
        self.cursor: int | None = None  # where this run's checkpoint stands, if it has one

    @contextmanager
    def opened(self, resume: bool) -> Iterator[object]:
        """Keep the folder for this run alone. It yields the tokenizer's version in the run to resume, if any."""
        self.folder.mkdir(parents=True, exist_ok=True)
        check_writable(self._file)
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._file, LOCK_WAIT_SECONDS))
            except TimeoutError:
                raise InputError(
                    f"{self.folder}: another run keeps its checkpoint here; wait for it, or give another --checkpoint"
                ) from None
            self._read_earlier(resume)
            yield self._section("tokenizer").get("version")

    def _section(self, name: str) -> dict[str, Any]:
        return storage.section(self._earlier.field("metadata", dict), name) if self._earlier else {}

    def _read_earlier(self, resume: bool) -> None:
        if not self._file.exists():
            if resume:
                warn(f"{self.folder}: there is no checkpoint yet, so training starts from the beginning")
            return
        with one_stream(self._file) as stream:
            earlier = container.read(stream, "checkpoint")
        if resume:
            self._earlier = earlier
        elif not earlier.field("finished", bool):
            raise InputError(
                f"{self.folder} holds an unfinished run; add --resume to continue it, or delete it to start again"
            )

    def compare(self, options: TrainOptions, tokenizer: Tokenizer) -> None:
        """Refuse to resume with other options."""
        if self._earlier is None:
            return
        then = self._section("training") | {"tokenizer": self._section("tokenizer").get("rule")}
        now = asdict(options) | {"tokenizer": tokenizer.name}
        if "tokens" in (then["tokenizer"], now["tokenizer"]):  # Only reading shows token lists; the fingerprint tells.
            del now["tokenizer"]
        free = ["threads", *(name for name in ("epochs", "sample") if now[name] is None)]
        changed = [
            f"{name} was {then.get(name)}, and is now {value}"
            for name, value in now.items()
            if name not in free and then.get(name) != value
        ]
        if changed:
            raise InputError(f"{self.folder}: cannot resume with other options: {'; '.join(changed)}")

    def restore(self, run: "Run", tokenizer: Tokenizer) -> None:
        """Bring a new run to where the checkpoint stood, if there is one to resume."""
        self._corpus = run.fingerprint()
        if (earlier := self._earlier) is None:
            return
        training = self._section("training")
        if not _is_of_corpus(earlier, run, self._corpus):
            raise InputError(
                f"{self.folder}: cannot resume, as the corpus has changed (it had {training.get('tokens')} tokens, "
                f"and now has {run.corpus.tokens}); give the same files in the same order"
            )
        self.compare(run.options, tokenizer)
        self._earlier = None
        for name, array in run.state().items():
            array[...] = earlier.array(f"state.{name}", array.dtype, *array.shape)
        run.cursor, run.history = earlier.field("cursor", int), training.get("history", [None])
        run.threshold, run.sparsity = earlier.field("threshold", float), earlier.field("sparsity", float)
        points = run.history if isinstance(run.history, list) else [None]
        if not 0 <= run.cursor <= run.schedule.total or not all(
            isinstance(p, dict) and isinstance(p.get("loss"), float) for p in points
        ):
            raise earlier.damaged("its place in the run is malformed")
        self.cursor = run.cursor

    def save(self, run: "Run", stored: storage.Stored) -> None:
        """A failure is only a warning, since the run is worth more than its checkpoint."""
        self._corpus = self._corpus or run.fingerprint()
        place = {"cursor": run.cursor, "finished": run.finished, "threshold": run.threshold, "sparsity": run.sparsity}
        tensors = storage.to_tensors(stored) | {f"state.{name}": array for name, array in run.state().items()}
        description = {"metadata": stored.metadata, "corpus_fingerprint": self._corpus, **place}
        try:
            container.write(self._file, "checkpoint", description, tensors)
        except OSError as error:
            if not self._failing:
                warn(f"{self._file}: no checkpoint was saved ({error.strerror})")
            self._failing = True
        else:
            self._failing = False
            self.cursor = run.cursor
