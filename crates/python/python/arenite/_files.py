"""Models as files, and the options for loading them."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from arenite._native import File

if TYPE_CHECKING:
    from typing_extensions import Unpack

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
"""The path or the contents of a .tflite file, prepared or not, or of one written as a C array."""


class Options(TypedDict, total=False):
    """The command's flags for loading, with `_` for `-`. A size is bytes, or text such as "250kB"."""

    memory: Mapping[str, int | str]
    """Each memory's size by its name, fastest first. "8MB:8" also gives its cost."""
    planning_memory: int | str
    goal: Literal["speed", "ram"]
    io: Literal["arena", "caller", "rows"]
    place: Mapping[str, str]
    """The name of the memory for each thing to pin."""
    loop_limit: int
    planner: Literal["linear", "greedy", "search"]
    backend: str
    scratch: int | str
    model_cost: int
    chip: str | os.PathLike[str]
    cache: int | str
    stream_outputs: bool
    slide: int
    slim: bool
    shape: Sequence[int] | Mapping[int | str, Sequence[int]]
    """That of the first input, or of each by its position or name, where the file leaves it open."""
    signature: str


def _text(value: object) -> str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "x".join(map(str, value))
    return str(value)


def flags(options: Mapping[str, object]) -> list[str]:
    """The options as a command line."""
    line = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            line += [f"{flag}={key}={_text(each)}" for key, each in value.items()]
        elif value is True:
            line.append(flag)
        elif value is not None and value is not False:
            line.append(f"{flag}={_text(value)}")
    return line


def read(model: ModelSource) -> File:
    if isinstance(model, bytes | bytearray | memoryview):
        return File.from_bytes(bytes(model))
    return File.open(model)


def inspect(model: ModelSource) -> dict[str, Any]:
    """A model's inputs, outputs and operators, and what is unsupported: `arenite inspect --json`."""
    description: dict[str, Any] = json.loads(read(model).describe())
    return description


def prepare(model: ModelSource, **options: Unpack[Options]) -> bytes:
    """A .tflite file that also holds the compiled program, so that it runs from flash."""
    return read(model).prepare(flags(options))
