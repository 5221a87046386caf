"""Tensors, and arrays for them."""

import warnings
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arenite._native import Error, File

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Tensor:
    """A tensor of a model. If it is quantized, `real = scale * (stored - zero_point)`."""

    index: int
    name: str
    type: str
    """As the schema spells it, such as "int8"."""
    shape: tuple[int, ...]
    scales: tuple[float, ...]
    """Empty if it is not quantized, and several if it is by channel."""
    zero_points: tuple[int, ...]
    quantized_axis: int

    @property
    def dtype(self) -> np.dtype[Any]:
        try:
            return np.dtype(self.type)
        except TypeError:
            raise Error(f"NumPy has no type for {self.name!r}, which is {self.type}") from None

    def quantize(self, reals: ArrayLike) -> Array:
        """The stored numbers that are nearest, as the operator QUANTIZE rounds. Clipping warns."""
        if not self._is_quantized():
            return self._stored(np.asarray(reals))
        (scale,), (zero_point,) = self.scales, self.zero_points or (0,)
        steps = (np.asarray(reals, np.float32) / np.float32(scale)).astype(np.float64)
        if np.isnan(steps).any():
            raise Error("NaN cannot be quantized; replace it")
        levels, limits = (
            np.trunc(steps + np.copysign(0.5, steps)) + zero_point,
            np.iinfo(self.dtype),
        )
        # A range such as -1 to 1 often lacks its last step.
        if ((levels < limits.min - 1) | (levels > limits.max + 1)).any():
            low, high = self.dequantize([limits.min, limits.max])
            warnings.warn(
                f"values are clipped, because {self.name!r} holds {low:g} to {high:g}; "
                "scale them as in training",
                stacklevel=2,
            )
        return np.asarray(np.clip(levels, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real values that stored numbers stand for."""
        if not self._is_quantized():
            return np.asarray(stored)
        (scale,), (zero_point,) = self.scales, self.zero_points or (0,)
        steps = (np.asarray(stored, np.int64) - zero_point).astype(np.float32)
        return np.asarray(steps * np.float32(scale))

    def _is_quantized(self) -> bool:
        if len(self.scales) > 1:
            raise Error(f"{self.name!r} has a scale for each channel; apply its `scales` yourself")
        return bool(self.scales) and self.scales[0] > 0 and self.dtype.kind in "iu"

    def _stored(self, array: Array) -> Array:
        """The array in the tensor's type, if that leaves the meaning of its numbers as it is."""
        held, wanted = array.dtype, self.dtype
        if (held.kind, held.itemsize) == (wanted.kind, wanted.itemsize):
            return array.astype(wanted, copy=False)
        # Python's own numbers have 64 bits. Narrower integers, such as pixels, were chosen.
        is_plain = held.kind == "i" and held.itemsize == 8
        if (held.kind == "f" and wanted.kind == "f") or is_plain:
            with np.errstate(over="ignore"):
                converted = array.astype(wanted)
            fits = (
                np.isinf(converted) == np.isinf(array) if wanted.kind == "f" else converted == array
            )
            if not np.all(fits):
                raise Error(f"{array[~fits].flat[0]} is no {wanted}, which {self.name!r} takes")
            return converted
        is_real = held.kind == "f" and self._is_quantized()
        cure = "pass real=True to quantize it" if is_real else "convert it with astype"
        raise Error(f"the array holds {held}, and {self.name!r} takes {wanted}; {cure}")

    def _array(self, contents: bytes, shape: tuple[int, ...]) -> Array:
        return np.frombuffer(contents, self.dtype).reshape(shape).copy()


def tensors_of(file: File) -> list[Tensor]:
    """Those of the main subgraph."""
    return [
        Tensor(index, name, type_, tuple(shape), tuple(scales), tuple(zero_points), axis)
        for index, (name, type_, shape, scales, zero_points, axis) in enumerate(file.tensors())
    ]
