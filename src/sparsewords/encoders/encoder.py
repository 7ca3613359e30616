"""A sentence encoder, run by ONNX Runtime."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, import_extra, warn
from sparsewords._core.matrices import Floats
from sparsewords.encoders.files import EncoderFiles, poolings, pools_prompt, prompt_of

BATCH_TOKENS = 512
MOST_TOKENS = 128
MOST_PROMPT_TOKENS = 112  # This leaves room for a phrase.
POOLED_OUTPUT = "sentence_embedding"  # A network that has this output does its own pooling.
INPUT_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


def pooled(tokens: Floats, mode: str, start: int) -> Floats:
    """`tokens` has texts of one length, so there is no padding to leave out. Those before `start` are a prompt's."""
    if mode in ("cls", "lasttoken"):
        return tokens[:, 0 if mode == "cls" else -1]
    tokens = tokens[:, start:]
    length = tokens.shape[1]
    if mode == "max":
        return np.asarray(tokens.max(axis=1))
    if mode == "weightedmean":
        return np.asarray(np.average(tokens, axis=1, weights=start + np.arange(1, length + 1)), np.float32)
    return np.asarray(tokens.sum(axis=1) / np.float32(length if mode == "mean" else length**0.5))


def _load_tokenizer(tokenizers: Any, path: Path) -> Any:
    """Versions 0.x and 1.x have no call in common that sets padding or truncation, but they read the same JSON."""
    truncation = {"max_length": MOST_TOKENS, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _hand_over_linked_data(settings: Any, files: EncoderFiles) -> list[Any]:
    """The runtime follows no link that leaves the network's real folder, and the hub's cache has such links.

    The buffers that are returned must outlive the session. A runtime that cannot take them follows every link.
    """
    home = files.network.resolve().parent
    names = [name for name, path in files.data.items() if not path.resolve().is_relative_to(home)]
    if not names or not hasattr(settings, "add_external_initializers_from_files_in_memory"):
        return []
    buffers = [np.memmap(files.data[name], np.uint8, "r") for name in names]
    settings.add_external_initializers_from_files_in_memory(names, buffers, list(map(len, buffers)))
    return buffers


class Encoder:
    def __init__(self, files: EncoderFiles, threads: int) -> None:
        runtime = import_extra("onnxruntime", "encoders", "using a sentence encoder")
        tokenizers = import_extra("tokenizers", "encoders", "using a sentence encoder")
        runtime.disable_telemetry_events()
        settings = runtime.SessionOptions()
        settings.intra_op_num_threads = threads
        settings.log_severity_level = 4
        self._name = files.name
        try:
            self._tokenizer = _load_tokenizer(tokenizers, files.folder / "tokenizer.json")
            self._buffers = _hand_over_linked_data(settings, files)
            self._session = runtime.InferenceSession(str(files.network), settings, ["CPUExecutionProvider"])
        except Exception as error:  # The errors of these two libraries have no narrower class in common.
            raise InputError(f"{files.name}: cannot load the encoder ({error}); download it again") from error
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]
        self.poolings = [] if POOLED_OUTPUT in outputs else poolings(files)
        self.prompt = prompt_of(files)
        prompt_tokens = self._count_prompt_tokens() if self.prompt else 0
        if prompt_tokens > MOST_PROMPT_TOKENS:
            raise InputError(f"{files.name}: its prompt is over {MOST_PROMPT_TOKENS} tokens long; choose another model")
        self._start = 0 if pools_prompt(files) else prompt_tokens
        if self._start and not self.poolings:
            warn(f"{files.name} should leave its prompt out when it pools, but its network pools every token")
        self.dim: int = self._run([self._ids("a")]).shape[1]
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(self.prompt + text).ids)

    def _count_prompt_tokens(self) -> int:
        """A prompt's last space may become part of the word's first token, so it cannot be measured alone."""
        pairs = zip(self._ids(""), self._ids("a"), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def whole_words(self) -> Iterator[str]:
        """The lower-case words that are one token each. Tokenizers number theirs roughly from the commonest on."""
        for number in range(self._tokenizer.get_vocab_size()):
            word = self._tokenizer.decode([number]).strip()
            if len(word) > 1 and word.isalpha() and word == word.lower():
                yield from [word] * (self._tokenizer.encode(f" {word}", add_special_tokens=False).ids == [number])

    def can_read(self, text: str) -> bool:
        """Whether any part of the text is known. All other texts would get one and the same vector."""
        return not self._unknown.issuperset(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _run(self, batch: list[list[int]]) -> Floats:
        ids = np.array(batch)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.broadcast_to(np.arange(ids.shape[1]), ids.shape),
        }
        try:
            given = {each.name: known[each.name].astype(INPUT_TYPES[each.type]) for each in self._session.get_inputs()}
            output = np.asarray(self._session.run([self._output], given)[0], np.float32)
        except Exception as error:
            raise InputError(f"{self._name}: its network does not run as a sentence encoder ({error!r})") from error
        if output.ndim != (3 if self.poolings else 2) or self._output == "logits" or not np.isfinite(output).all():
            raise InputError(
                f"{self._name}: its output {self._output!r} is no text's vector; choose a sentence encoder"
            )
        return np.hstack([pooled(output, mode, self._start) for mode in self.poolings]) if self.poolings else output

    def encode(self, texts: Sequence[str], report: Callable[[float], None] = lambda fraction: None) -> Floats:
        ids = list(map(self._ids, texts))
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        vectors = np.empty((len(ids), self.dim), np.float32)
        total = sum(map(len, ids))
        done = 0
        for length, group in groupby(order, lambda row: len(ids[row])):
            rows = list(group)
            for batch in np.array_split(rows, min(len(rows), -(-len(rows) * length // BATCH_TOKENS))):
                vectors[batch] = self._run([ids[row] for row in batch])
                done += length * len(batch)
                report(done / total)
        return vectors
