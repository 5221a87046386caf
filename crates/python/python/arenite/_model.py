"""Running a model on arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from arenite._files import ModelSource, Options, flags, read
from arenite._native import Error, Loaded
from arenite._tensor import Array, Tensor, tensors_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """A loaded model, whose integer results are those of a device. Threads may share it."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]

    def __init__(self, model: ModelSource, **options: Unpack[Options]) -> None:
        file = read(model).resolved(flags(options))
        self._loaded, tensors = Loaded(file, flags(options), []), tensors_of(file)
        self.inputs, self.outputs = (tuple(tensors[i] for i in ends) for ends in file.ends())

    def __call__(
        self,
        *inputs: ArrayLike,
        real: bool = False,
        reset: bool = False,
        threads: int | None = None,
    ) -> Array:
        """As `run`, for a model with one output."""
        if len(self.outputs) != 1:
            raise Error(f"the model has {len(self.outputs)} outputs; call `run`, which gives all")
        return self.run(*inputs, real=real, reset=reset, threads=threads)[0]

    def run(
        self,
        *inputs: ArrayLike,
        real: bool = False,
        reset: bool = False,
        threads: int | None = None,
    ) -> list[Array]:
        """The outputs for one array for each input, or for a batch along a leading axis.

        For an input shaped `(1, 32, 32, 3)` and an output `(1, 10)`, a batch `(N, 32, 32, 3)` gives
        `(N, 10)`, and `(N, 1, 32, 32, 3)` gives `(N, 1, 10)`. It runs on `threads` threads, by default
        one for each core, unless the model has state. Then it runs in order and carries the state
        along, or with `reset` starts each inference afresh.

        Arrays hold the stored numbers. With `real`, inputs are quantized and outputs dequantized.
        """
        if len(inputs) != len(self.inputs):
            raise Error(f"the model has {len(self.inputs)} inputs, and {len(inputs)} were given")
        if threads is not None and threads < 1:
            raise Error("threads must be 1 or more")
        arrays, extents = [], []
        for position, (tensor, values) in enumerate(zip(self.inputs, inputs, strict=True)):
            try:
                array = tensor.quantize(values) if real else tensor._stored(np.asarray(values))
                extents.append(Loaded.extent(array.shape, tensor.shape))
            except Error as error:
                raise Error(f"input {position}: {error}") from None
            arrays.append(array.tobytes())
        count, is_batch = extents[0] if extents else (None, False)
        if any(other != count for other, _ in extents):
            raise Error("the inputs are batches of different lengths; make them equal")

        answers = self._loaded.run(arrays, 1 if count is None else count, threads, reset)
        outputs = []
        for tensor, answer in zip(self.outputs, answers, strict=True):
            each = tensor.shape[1:] if is_batch and tensor.shape[:1] == (1,) else tensor.shape
            array = tensor._array(answer, each if count is None else (count, *each))
            outputs.append(tensor.dequantize(array) if real else array)
        return outputs

    def reset(self) -> None:
        """Puts all state back as it was after loading."""
        self._loaded.reset()
