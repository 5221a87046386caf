"""Time a batch of 1,000 in the Python package, beside a loop over LiteRT with XNNPACK.

    pip install . ai-edge-litert
    python benches/batch.py MODEL.tflite...

Each figure is the least of ten wall-clock times, taken in turns, without loading. LiteRT's loop has
one thread or one for each core, whichever is faster.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import arenite
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

BATCH, ROUNDS = 1000, 10


def litert_loop(path: Path, batch: NDArray[Any], threads: int) -> Callable[[], object]:
    interpreter = Interpreter(str(path), num_threads=threads)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def infer(array: NDArray[Any]) -> Any:
        interpreter.set_tensor(source, array)
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return lambda: np.stack([infer(array) for array in batch])


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def row(path: Path) -> str:
    model = arenite.Model(path)
    (tensor,) = model.inputs
    batch = np.random.default_rng(0).uniform(0, 100, (BATCH, *tensor.shape)).astype(tensor.dtype)
    jobs = [litert_loop(path, batch, threads) for threads in (1, os.cpu_count() or 1)]
    jobs += [lambda: model.run(batch, threads=1), lambda: model.run(batch)]
    times = 1000 * np.min([[seconds(job) for job in jobs] for _ in range(ROUNDS)], axis=0)
    peer, alone, together = min(times[:2]), times[2], times[3]
    name = path.parent.name if path.stem == "model" else path.stem
    return f"| `{name}` | {peer:.1f} | {alone:.1f} | {together:.1f} | {together / peer:.2f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time a batch beside LiteRT.")
    parser.add_argument("models", nargs="+", type=Path, help="models that have one input")
    print("| Network | LiteRT, ms | arenite on one thread | On all cores | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for model_path in parser.parse_args().models:
        print(row(model_path), flush=True)
