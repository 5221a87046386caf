"""Records TFLM's answers to the catalog of `arenite-testkit` in `answers.txt`.

pip install --pre tflite-micro numpy
python crates/interpreter/tests/operators/record.py
"""

import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro import runtime

HERE = Path(__file__).parent


def answers(model: Path) -> Iterator[str]:
    """Each output of each inference, in hexadecimal."""
    data = model.read_bytes()
    outputs = len(runtime.convert_bytearray_to_object(data).subgraphs[0].outputs)
    interpreter = runtime.Interpreter.from_bytes(data, arena_size=1 << 18)
    for line in model.with_suffix(".inputs").read_text().splitlines():
        for index, word in enumerate(line.split()):
            details = interpreter.get_input_details(index)
            values = np.frombuffer(bytes.fromhex(word), details["dtype"])
            interpreter.set_input(values.reshape(details["shape"]).copy(), index)
        interpreter.invoke()
        for index in range(outputs):
            yield interpreter.get_output(index).tobytes().hex()


def main() -> None:
    lines = [f"# Written by record.py with tflite-micro {version('tflite-micro')}."]
    with tempfile.TemporaryDirectory() as folder:
        export = ["cargo", "run", "-p", "arenite-testkit", "--example", "export", folder]
        subprocess.run(export, cwd=HERE, check=True)
        for model in sorted(Path(folder).glob("*.tflite")):
            try:
                lines.append(" ".join([model.stem, *answers(model)]))
            except RuntimeError as error:
                raise SystemExit(f"TFLM does not run {model.stem}") from error
    (HERE / "answers.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
