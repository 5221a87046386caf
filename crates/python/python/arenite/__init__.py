"""Runs, audits and prepares .tflite models with the code that runs them on a microcontroller."""

from arenite._audit import Audit, audit
from arenite._files import ModelSource, Options, inspect, prepare
from arenite._interpreter import Interpreter, SignatureRunner
from arenite._model import Model
from arenite._native import Error, __version__
from arenite._pack import Buffer, Layout, pack
from arenite._tensor import Tensor

__all__ = [
    "Audit",
    "Buffer",
    "Error",
    "Interpreter",
    "Layout",
    "Model",
    "ModelSource",
    "Options",
    "SignatureRunner",
    "Tensor",
    "__version__",
    "audit",
    "inspect",
    "pack",
    "prepare",
]
