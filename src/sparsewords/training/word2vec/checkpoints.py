"""Saving a run and taking it up again.

A checkpoint is a model file, with the vectors as they stood, plus the run's state. So `load` opens any of them.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sparsewords._core.errors import InputError, warn
from sparsewords._core.matrices import Array
from sparsewords.io import container
from sparsewords.io.container import Container, Contents
from sparsewords.io.outputs import check_writable, locked
from sparsewords.text.tokenizer import VERSION, Tokenizer
from sparsewords.training.options import CHECKPOINT_FILE, CheckpointOptions, ModelOptions, TrainOptions
from sparsewords.training.word2vec.kernels.state import NEAR
from sparsewords.training.word2vec.run import Run, RunState, as_they_stand
from sparsewords.vectors.wordvectors import WordVectors, section, to_tensors

LOCK_WAIT_SECONDS = 0.5  # A writer that clears abandoned files holds a free lock for a moment.


def _is_of_corpus(earlier: Container, run: Run, fingerprint: str) -> bool:
    """A checkpoint may hold a plain digest in place of the fingerprint, which only one machine can take."""
    if "corpus_sha256" not in earlier.description:
        return earlier.field("corpus_fingerprint", str) == fingerprint
    if not len(run.corpus.ids):
        raise InputError(f"{earlier.name}: this checkpoint can be resumed only on one machine; leave out `ray`")
    digest = hashlib.sha256(container.pack_strings(run.corpus.words).data)
    digest.update(run.corpus.ids.data)
    return earlier.field("corpus_sha256", str) == digest.hexdigest()


def _saved_array(earlier: Container, name: str, like: Array) -> Array:
    """Whether a matrix has float16 or float32 depends on the CPU and on Ray, so either may stand for the other."""
    saved = earlier.tensors.get(name, like).dtype
    either = {saved.name, like.dtype.name} == {"float16", "float32"}
    return earlier.array(name, saved if either else like.dtype, *like.shape)


def _take_positions(array: Array, saved: Array) -> None:
    """Version 1 of the presets had a row for each offset in the window, or none. The far ones now share a row."""
    offsets = np.arange(len(saved)) - len(saved) // 2
    rows = NEAR + offsets * (np.abs(offsets) <= NEAR)
    for row in set(rows[offsets != 0].tolist()):
        array[row] = saved[(rows == row) & (offsets != 0)].mean(axis=0)


def _is_point(point: object) -> bool:
    return isinstance(point, dict) and isinstance(point.get("loss"), float)


class Checkpoints:
    """A folder that holds one run's latest checkpoint."""

    def __init__(self, options: CheckpointOptions) -> None:
        assert options.checkpoint is not None
        self.folder = Path(options.checkpoint)
        self._options = options
        self._file = self.folder / CHECKPOINT_FILE
        self._saved_at = time.monotonic()
        self._earlier: Container | None = None
        self._corpus: str | None = None
        self._failing = False
        self.cursor: int | None = None  # This run's checkpoint stands at this cursor, if it has one.

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """Keep the folder for this run alone, and read the checkpoint that it holds."""
        missing = InputError(f"{self.folder}: there is no checkpoint here; to start a run, leave out `resume`")
        if self._options.resume and not self.folder.is_dir():
            raise missing
        self.folder.mkdir(parents=True, exist_ok=True)
        check_writable(self._file)
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._file, LOCK_WAIT_SECONDS))
            except TimeoutError:
                raise InputError(
                    f"{self.folder}: another run keeps its checkpoint here; wait for it, or give another `checkpoint`"
                ) from None
            if self._file.exists():
                self._read_earlier(self._options.resume)
            elif self._options.resume:
                raise missing
            yield self

    def _section(self, name: str) -> dict[str, Any]:
        return section(self._earlier.field("metadata", dict), name) if self._earlier else {}

    def _read_earlier(self, resume: bool) -> None:
        earlier = container.load(self._file, "checkpoint")
        if resume:
            self._earlier = earlier
        elif not earlier.field("finished", bool):
            raise InputError(
                f"{self.folder} holds an unfinished run; add `resume` to continue it, or delete it to start again"
            )

    def as_begun(self, options: TrainOptions, tokenizer: Tokenizer) -> TrainOptions:
        """A run goes on with the preset, the schedule and the version of `tokenizer` that it began with.

        An earlier release had other defaults, and under version 1 of the tokenizer nothing was repaired.
        """
        training = self._section("training")
        options = options.filled(**{name: training.get(name) for name in ("preset", "epochs", "sample")})
        if (version := self._section("tokenizer").get("version", VERSION)) in range(1, VERSION):
            tokenizer.version = version
        return replace(options, verbatim=True) if version == 1 else options

    def compare(self, options: ModelOptions, tokenizer: Tokenizer | None) -> None:
        """Refuse to resume with other options."""
        if self._earlier is None:
            return
        then = self._section("training") | {"tokenizer": self._section("tokenizer").get("rule")}
        now = asdict(options) | {"tokenizer": tokenizer and tokenizer.name}
        if "tokens" in (then["tokenizer"], now["tokenizer"]):  # Only reading shows token lists; the fingerprint tells.
            del now["tokenizer"]
        if tokenizer and self._section("tokenizer").get("phrases"):
            then["phrases"] = True
            now["phrases"] = tokenizer.finds_phrases or bool(tokenizer.phrases)
        if then.get("start_digest") != now.pop("start_digest"):
            raise InputError(f"{self.folder}: cannot resume with another `start` than the run began with")
        changed = [
            f"`{name.removeprefix('coded_')}` was {then.get(name)}, and is now {value}"
            for name, value in now.items()
            if name not in ("threads", "preset_version") and then.get(name) != value
        ]
        if changed:
            raise InputError(f"{self.folder}: cannot resume with other options: {'; '.join(changed)}")

    def restore(self, run: Run) -> None:
        """Bring a new run to where the checkpoint stood, if there is one to resume."""
        self._saved_at = time.monotonic()
        if (earlier := self._earlier) is None:
            return
        self._corpus = run.fingerprint()
        training = self._section("training")
        if not _is_of_corpus(earlier, run, self._corpus):
            raise InputError(
                f"{self.folder}: cannot resume, as the corpus has changed (it had {training.get('tokens')} tokens, "
                f"and now has {run.corpus.tokens}); give the same files in the same order"
            )
        self.compare(run.options, run.corpus.vocabulary.tokenizer)
        self._earlier = None
        for name, array in run.arrays().items():
            if name.startswith("position") and training.get("preset_version") == 1 and len(array):
                _take_positions(array, earlier.array(f"state.{name}", array.dtype, None, array.shape[1]))
            else:
                array[...] = _saved_array(earlier, f"state.{name}", array)
        cursor = earlier.field("cursor", int)
        history = training.get("history")
        if not 0 <= cursor <= run.schedule.total or not isinstance(history, list) or not all(map(_is_point, history)):
            raise earlier.damaged("its place in the run is malformed")
        run.state = RunState(
            cursor, earlier.field("threshold", float), earlier.field("sparsity", float), tuple(history)
        )
        self.cursor = run.cursor

    def is_due(self, epoch_ended: bool) -> bool:
        every = self._options.checkpoint_every
        return every is not None and (epoch_ended or time.monotonic() - self._saved_at >= every)

    def save(self, run: Run, vectors: WordVectors | None = None) -> None:
        """With no `vectors`, it holds them as they stand. A failure is only a warning, as the run is worth more."""
        if vectors is None:
            vectors = as_they_stand(run)
        self._corpus = self._corpus or run.fingerprint()
        place = {
            "cursor": run.cursor,
            "finished": run.finished,
            "threshold": run.state.threshold,
            "sparsity": run.state.sparsity,
        }
        tensors = to_tensors(vectors) | {f"state.{name}": array for name, array in run.arrays().items()}
        description = {"metadata": vectors.metadata, "corpus_fingerprint": self._corpus, **place}
        try:
            container.write(self._file, Contents("checkpoint", description, tensors))
        except OSError as error:
            if not self._failing:
                warn(f"{self._file}: no checkpoint was saved ({error.strerror})")
            self._failing = True
        else:
            self._failing = False
            self.cursor = run.cursor
        self._saved_at = time.monotonic()
