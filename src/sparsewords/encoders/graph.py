"""The files in which an ONNX network keeps its weights. The package onnx is large, and would copy the whole network."""

import mmap
from collections.abc import Iterator
from pathlib import Path

# For each message of onnx.proto that can hold a tensor, these are the numbers of the fields that lead to one.
HOLDERS = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor", 23: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
    "tensor": {13: "external data"},
}
KEY = 1
VALUE = 2
# These are the wire types of Protocol Buffers.
VARINT = 0
DELIMITED = 2
FIXED_SIZES = {1: 8, 5: 4}


def _varint(data: mmap.mmap, at: int, end: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : min(at + 10, end)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("it is cut short")


def _fields(data: mmap.mmap, span: slice) -> Iterator[tuple[int, slice]]:
    """The number and the place of each field that is a message or a string."""
    at = span.start
    while at < span.stop:
        tag, at = _varint(data, at, span.stop)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            _, at = _varint(data, at, span.stop)
        elif wire_type in FIXED_SIZES:
            at += FIXED_SIZES[wire_type]
        elif wire_type == DELIMITED:
            size, start = _varint(data, at, span.stop)
            at = start + size
            if at > span.stop:
                raise ValueError("it is cut short")
            yield number, slice(start, at)
        else:
            raise ValueError("it is no ONNX file")


def data_files(network: Path) -> list[str]:
    """The names of the external data, unchecked and relative to the network's folder. Damage is a ValueError."""
    names = set()
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        pending = [("model", slice(0, len(data)))]
        while pending:
            kind, span = pending.pop()
            if kind in HOLDERS:
                inner = HOLDERS[kind]
                pending.extend((inner[number], place) for number, place in _fields(data, span) if number in inner)
                continue
            entry = {number: data[place] for number, place in _fields(data, span)}
            if entry.get(KEY) == b"location":
                names.add(entry.get(VALUE, b"").decode())
    return sorted(names)
