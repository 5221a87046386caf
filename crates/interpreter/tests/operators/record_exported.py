"""Records LiteRT's answers to the cases of `arenite-testkit` that TFLM lacks, in `exported.txt`.

pip install ai-edge-litert numpy
python crates/interpreter/tests/operators/record_exported.py
"""

import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

HERE = Path(__file__).parent


def answers(model: Path) -> Iterator[str]:
    """Each output of each inference, in hexadecimal."""
    runtime = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    runtime.allocate_tensors()
    for line in model.with_suffix(".inputs").read_text().splitlines():
        for details, word in zip(runtime.get_input_details(), line.split(), strict=True):
            values = np.frombuffer(bytes.fromhex(word), details["dtype"])
            runtime.set_tensor(details["index"], values.reshape(details["shape"]))
        runtime.invoke()
        for details in runtime.get_output_details():
            yield runtime.get_tensor(details["index"]).tobytes().hex()


def main() -> None:
    lines = [f"# Written by record_exported.py with ai-edge-litert {version('ai-edge-litert')}."]
    with tempfile.TemporaryDirectory() as folder:
        export = ["cargo", "run", "-p", "arenite-testkit", "--example", "export", folder, "litert"]
        subprocess.run(export, cwd=HERE, check=True)
        for model in sorted(Path(folder).glob("*.tflite")):
            lines.append(" ".join([model.stem, *answers(model)]))
    (HERE / "exported.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
