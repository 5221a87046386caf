"""Writes the small models beside this file, and TFLM's answers to two of them in `answers.h`.

pip install --pre tflite-micro numpy
python crates/c/example/models/make.py
"""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from numpy.typing import ArrayLike, NDArray
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

HERE = Path(__file__).parent
TYPES = schema.TensorType


def table(kind: str, **fields: Any) -> Any:
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class File:
    """A model whose tensors and operators go into its newest subgraph."""

    def __init__(self) -> None:
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")]
        )
        self.subgraph()

    def subgraph(self) -> None:
        self.graph = table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)

    def tensor(
        self, shape: list[int], scale: float = 0, zero: int = 0, kind: int = TYPES.INT8
    ) -> int:
        quantization = (
            table("QuantizationParameters", scale=[scale], zeroPoint=[zero]) if scale else None
        )
        self.graph.tensors.append(
            table("Tensor", shape=shape, type=kind, quantization=quantization)
        )
        return len(self.graph.tensors) - 1

    def constant(self, reals: ArrayLike, scale: float, kind: int = TYPES.INT8) -> int:
        values = np.round(np.divide(reals, scale)).astype("i1" if kind == TYPES.INT8 else "<i4")
        index = self.tensor(list(values.shape), scale, kind=kind)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(table("Buffer", data=list(values.tobytes())))
        return index

    def operator(
        self, name: str, inputs: list[int], outputs: list[int], options: str = "", **fields: Any
    ) -> None:
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if code == schema.BuiltinOperator.CUSTOM else None
        entry = table(
            "OperatorCode",
            builtinCode=code,
            deprecatedBuiltinCode=min(code, 127),
            customCode=custom,
        )
        operator = table(
            "Operator", opcodeIndex=len(self.model.operatorCodes), inputs=inputs, outputs=outputs
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = table(options, **fields)
        self.model.operatorCodes.append(entry)
        self.graph.operators.append(operator)

    def save(self, name: str) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        data = bytes(builder.Output())
        (HERE / f"{name}.tflite").write_bytes(data)
        return data


def sine() -> bytes:
    """Joins 17 points of a sine by straight lines: each hidden unit bends the line at one point."""
    points = np.linspace(0, 2 * np.pi, 17)
    bends = np.diff(np.diff(np.sin(points)) / np.diff(points), prepend=0)
    file, step = File(), 2 * np.pi / 255
    x, hidden, y = (
        file.tensor([1, 1], step, -128),
        file.tensor([1, 16], step, -128),
        file.tensor([1, 1], 1 / 120),
    )
    layer = [
        x,
        file.constant(np.ones((16, 1)), 1 / 127),
        file.constant(-points[:-1], step / 127, TYPES.INT32),
    ]
    file.operator(
        "FULLY_CONNECTED", layer, [hidden], "FullyConnectedOptions", fusedActivationFunction=1
    )
    layer = [hidden, file.constant([bends], 1 / 127), file.constant([0], step / 127, TYPES.INT32)]
    file.operator("FULLY_CONNECTED", layer, [y], "FullyConnectedOptions")
    file.graph.inputs, file.graph.outputs = [x], [y]
    return file.save("sine")


def smoother() -> bytes:
    """Adds its input to three quarters of its last answer, which a resource variable holds."""
    file = File()

    def variable() -> int:
        handle = file.tensor([], kind=TYPES.RESOURCE)
        file.operator(
            "VAR_HANDLE", [], [handle], "VarHandleOptions", container="", sharedName="level"
        )
        return handle

    x, old, faded, new = (file.tensor([1, 4], 0.5) for _ in range(4))
    file.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    level = variable()
    file.operator("READ_VARIABLE", [level], [old])
    file.operator("MUL", [old, file.constant([[0.75] * 4], 1 / 128)], [faded], "MulOptions")
    file.operator("ADD", [x, faded], [new], "AddOptions")
    file.operator("ASSIGN_VARIABLE", [level, new], [])
    file.graph.inputs, file.graph.outputs = [x], [new]
    file.subgraph()
    file.operator("ASSIGN_VARIABLE", [variable(), file.constant([[-20, 0, 5, 40]], 0.5)], [])
    return file.save("smoother")


def delayed_sum() -> None:
    """Adds input 1 to what the custom operator "Delay" makes of input 0."""
    file = File()
    x, y, delayed, total = (file.tensor([1, 4], 1) for _ in range(4))
    file.operator("Delay", [x], [delayed])
    file.graph.operators[0].customOptions = [7]
    file.operator("ADD", [delayed, y], [total], "AddOptions")
    file.graph.inputs, file.graph.outputs = [x, y], [total]
    file.save("delayed_sum")


def array(name: str, rows: NDArray[np.int8]) -> str:
    lines = "".join("    {" + ", ".join(map(str, row)) + "},\n" for row in rows)
    return f"static const int8_t {name}[{len(rows)}][{rows.shape[1]}] = {{\n{lines}}};\n"


def record(name: str, model: bytes, inputs: NDArray[np.int8]) -> str:
    interpreter, outputs = runtime.Interpreter.from_bytes(model), []
    for row in inputs:
        interpreter.set_input(row[None], 0)
        interpreter.invoke()
        outputs.append(interpreter.get_output(0)[0])
    return array(f"{name}_inputs", inputs) + array(f"{name}_answers", np.array(outputs))


def main() -> None:
    delayed_sum()
    sines = record("sine", sine(), np.arange(-128, 128, 17, dtype=np.int8)[:, None])
    levels = record(
        "smoother", smoother(), np.random.default_rng(0).integers(-40, 40, (8, 4), dtype=np.int8)
    )
    head = "// Inputs, and TensorFlow Lite Micro's answers to them. Written by make.py.\n#include <stdint.h>\n"
    (HERE / "answers.h").write_text(f"{head}\n{sines}\n{levels}")


if __name__ == "__main__":
    main()
