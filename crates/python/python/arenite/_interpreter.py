"""The calls of LiteRT's `Interpreter`, for scripts that are written against it."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arenite._files import read
from arenite._native import Error, Loaded
from arenite._tensor import Array, tensors_of

Details = dict[str, Any]

# The others have no bytes of their own that an inference could keep.
PLAIN_TYPES = {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32"}


class Signature(NamedTuple):
    """A converter's names for the inputs and outputs of a subgraph, with the index of each."""

    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


class Interpreter:
    """Stands in for `ai_edge_litert.interpreter.Interpreter` and `tf.lite.Interpreter`.

    Its answers are those of TensorFlow Lite Micro, which can differ slightly from LiteRT's. Shapes
    are fixed, but that a leading 1 can be resized to a batch. Other `experimental_` options choose
    among LiteRT's kernels, and are ignored.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        *,
        experimental_preserve_all_tensors: bool = False,
        **experimental: object,
    ) -> None:
        for name in experimental:
            if not name.startswith("experimental_"):
                raise TypeError(f"Interpreter() got an unexpected keyword argument {name!r}")
        source = model_content if model_path is None else model_path
        if source is None or (model_path is not None and model_content is not None):
            raise Error("pass either model_path or model_content")
        if experimental_delegates:
            raise Error("arenite runs no delegates; leave experimental_delegates out")
        self._file = read(source)
        self._tensors, (self._inputs, self._outputs) = tensors_of(self._file), self._file.ends()
        results = self._file.results() if experimental_preserve_all_tensors else []
        self._kept = [index for index in results if self._tensors[index].type in PLAIN_TYPES]
        self._loaded = Loaded(self._file, [], self._kept)
        self._threads = num_threads if num_threads and num_threads > 0 else None
        self._batches = dict.fromkeys(self._inputs, 1)
        self._arrays: dict[int, Array] = {}
        self.allocate_tensors()

    def allocate_tensors(self) -> None:
        """Gives the inputs and outputs their shapes after `resize_tensor_input`."""
        batch = self._batch()
        for index in self._inputs + self._outputs:
            tensor = self._tensors[index]
            if batch != 1 and tensor.shape[:1] != (1,):
                raise Error(f"{tensor.name!r} has no leading 1, so the model takes no batch")
            shape = tensor.shape if batch == 1 else (batch, *tensor.shape[1:])
            if index not in self._arrays or self._arrays[index].shape != shape:
                self._arrays[index] = np.zeros(shape, tensor.dtype)

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """Makes an input a batch, whose members run as separate inferences."""
        if input_index not in self._inputs:
            raise Error(f"tensor {input_index} is no input")
        shape, size = self._tensors[input_index].shape, tuple(np.asarray(tensor_size).tolist())
        if size != shape and (shape[:1] != (1,) or not size or size[1:] != shape[1:]):
            raise Error(f"the shape {shape} is fixed; convert the model again for {size}")
        self._batches[input_index] = 1 if size == shape else size[0]

    def get_input_details(self) -> list[Details]:
        return [self._details(index) for index in self._inputs]

    def get_output_details(self) -> list[Details]:
        return [self._details(index) for index in self._outputs]

    def get_tensor_details(self) -> list[Details]:
        return [self._details(tensor.index) for tensor in self._tensors]

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copies an array of exactly the input's type and shape."""
        if tensor_index not in self._inputs:
            raise Error(f"tensor {tensor_index} is no input, and only those can be set")
        given, held = np.asarray(value), self._arrays[tensor_index]
        if (given.dtype, given.shape) != (held.dtype, held.shape):
            raise Error(
                f"the array is {given.dtype} {given.shape}, and tensor {tensor_index} is "
                f"{held.dtype} {held.shape}; convert it"
            )
        held[...] = given

    def get_tensor(self, tensor_index: int) -> Array:
        """A copy of an input, an output, a constant, or a tensor that is preserved."""
        if tensor_index in self._arrays:
            return self._arrays[tensor_index].copy()
        if not 0 <= tensor_index < len(self._tensors):
            raise Error(f"the model has {len(self._tensors)} tensors, and none is {tensor_index}")
        is_kept = tensor_index in self._kept and self._batch() == 1
        contents = self._loaded.kept(tensor_index) if is_kept else self._file.constant(tensor_index)
        if contents is None:
            raise Error(
                f"tensor {tensor_index} is gone after an inference; pass "
                "experimental_preserve_all_tensors=True, and run no batch"
            )
        return self._tensors[tensor_index]._array(contents, self._tensors[tensor_index].shape)

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives an input or an output itself, and a copy of any other tensor."""
        if tensor_index in self._arrays:
            return lambda: self._arrays[tensor_index]
        return lambda: self.get_tensor(tensor_index)

    def invoke(self) -> None:
        self.allocate_tensors()
        inputs, batch = [self._arrays[index].tobytes() for index in self._inputs], self._batch()
        # The members of a batch share no state.
        answers = self._loaded.run(inputs, batch, self._threads, batch > 1)
        for index, answer in zip(self._outputs, answers, strict=True):
            array = self._arrays[index]
            array[...] = np.frombuffer(answer, array.dtype).reshape(array.shape)

    def reset_all_variables(self) -> None:
        self._loaded.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {"inputs": sorted(signature.inputs), "outputs": sorted(signature.outputs)}
            for key, signature in self._signatures().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        signatures = self._signatures()
        if signature_key is None and len(signatures) == 1:
            (signature_key,) = signatures
        if signature_key is None or signature_key not in signatures:
            raise Error(f"the model's signatures are {list(signatures)}; name one of those")
        signature = signatures[signature_key]
        if signature.subgraph != 0:
            raise Error(f"only the first subgraph runs; convert {signature_key!r} alone")
        ends = {*signature.inputs.values(), *signature.outputs.values()}
        if not ends <= self._arrays.keys():
            raise Error("the signature names inner tensors; use the inputs' and outputs' indices")
        return SignatureRunner(self, signature)

    def _signatures(self) -> dict[str, Signature]:
        return {
            key: Signature(subgraph, dict(inputs), dict(outputs))
            for key, subgraph, inputs, outputs in self._file.signatures()
        }

    def _batch(self) -> int:
        batches = set(self._batches.values()) or {1}
        if len(batches) > 1:
            raise Error("the inputs are batches of different lengths; resize all of them alike")
        return batches.pop()

    def _details(self, index: int) -> Details:
        tensor = self._tensors[index]
        shape = self._arrays[index].shape if index in self._arrays else tensor.shape
        zero_points = tensor.zero_points or (0,) * len(tensor.scales)
        is_per_tensor = len(tensor.scales) == 1
        return {
            "name": tensor.name,
            "index": index,
            "shape": np.array(shape, np.int32),
            "shape_signature": np.array(tensor.shape, np.int32),
            "dtype": np.sctypeDict.get(tensor.type, np.object_),
            "quantization": (tensor.scales[0], zero_points[0]) if is_per_tensor else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(tensor.scales, np.float32),
                "zero_points": np.array(zero_points, np.int64).astype(np.int32),
                "quantized_dimension": tensor.quantized_axis,
            },
            "sparsity_parameters": {},
        }


class SignatureRunner:
    """Runs a model with its inputs and outputs by name."""

    def __init__(self, interpreter: Interpreter, signature: Signature) -> None:
        self._interpreter, self._signature = interpreter, signature

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        interpreter, (_, indices, outputs) = self._interpreter, self._signature
        if inputs.keys() != indices.keys():
            raise Error(f"the signature's inputs are {sorted(indices)}; pass each by its name")
        for name, value in inputs.items():
            interpreter.resize_tensor_input(indices[name], np.shape(value))
        interpreter.allocate_tensors()
        for name, value in inputs.items():
            interpreter.set_tensor(indices[name], value)
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        return {name: self._interpreter._details(i) for name, i in self._signature.inputs.items()}

    def get_output_details(self) -> dict[str, Details]:
        return {name: self._interpreter._details(i) for name, i in self._signature.outputs.items()}
