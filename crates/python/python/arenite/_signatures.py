"""The names that a converter gave a model's inputs and outputs. A device has no use for them."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from flatbuffers.number_types import Uint32Flags
from flatbuffers.table import Table

from arenite._native import Error

# Fields of the schema's Model, SignatureDef and TensorMap, by their positions.
SIGNATURES = 7
INPUTS, OUTPUTS, KEY, SUBGRAPH = 0, 1, 2, 4
NAME, TENSOR = 0, 1


class Signature(NamedTuple):
    subgraph: int
    inputs: dict[str, int]
    """Each tensor's index, by its name."""
    outputs: dict[str, int]


def signatures_in(file: bytes) -> dict[str, Signature]:
    def tensors(signature: Table, field: int) -> dict[str, int]:
        return {_text(pair, NAME): _number(pair, TENSOR) for pair in _tables(signature, field)}

    try:
        return {
            _text(each, KEY): Signature(
                _number(each, SUBGRAPH), tensors(each, INPUTS), tensors(each, OUTPUTS)
            )
            for each in _tables(Table(file, Table(file, 0).Indirect(0)), SIGNATURES)
        }
    except (struct.error, TypeError, UnicodeDecodeError):
        raise Error("the model's signatures are damaged; use the tensors' indices") from None


def _offset(table: Table, field: int) -> int:
    """Where a field lies in its table, or 0 if it is left out."""
    return int(table.Offset(4 + 2 * field))


def _tables(table: Table, field: int) -> Iterator[Table]:
    if offset := _offset(table, field):
        for index in range(table.VectorLen(offset)):
            yield Table(table.Bytes, table.Indirect(table.Vector(offset) + 4 * index))


def _text(table: Table, field: int) -> str:
    offset = _offset(table, field)
    return str(table.String(table.Pos + offset).decode()) if offset else ""


def _number(table: Table, field: int) -> int:
    offset = _offset(table, field)
    return int(table.Get(Uint32Flags, table.Pos + offset)) if offset else 0
