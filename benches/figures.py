"""Prints the manual's tables of RAM and of time, for a corpus of models with TFLM's figures.

usage: python3 benches/figures.py {ram,time} CORPUS
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

CARGO = ["cargo", "run", "--quiet", "--release", "--bin", "arenite", "--"]
COMMAND = [os.environ["ARENITE"]] if "ARENITE" in os.environ else CARGO


def arenite(*arguments: object) -> str:
    words = [*COMMAND, *map(str, arguments), "--backend", "portable"]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(*arguments: object) -> Any:
    return json.loads(arenite(*arguments, "--json"))


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    for cells in [headings, ["---"] + ["---:"] * (len(headings) - 1), *rows]:
        print("| " + " | ".join(cells) + " |")


def networks(corpus: Path) -> list[Path]:
    """The networks that the corpus has goals of RAM for."""
    names = json.loads((corpus / "goals.json").read_text())["ram"]
    return [corpus / "models" / name / "model.tflite" for name in names]


def prepared_arena(model: Path, *options: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder, "prepared.tflite")
        arenite("prepare", model, "-o", prepared, "--goal", "ram", *options)
        return int(report("audit", prepared)["arena"])


def ram(corpus: Path) -> None:
    sizes = {
        model.parent.name: [
            json.loads(model.with_name("case.json").read_text())["tflm_arena"]["total"],
            report("audit", model, "--goal", "ram")["arena"],
            prepared_arena(model),
            prepared_arena(model, "--stream-outputs"),
        ]
        for model in networks(corpus)
    }
    means = [statistics.geometric_mean(s[n] / s[0] for s in sizes.values()) for n in range(4)]
    rows = [[f"`{name}`", *(f"{size:,}" for size in row)] for name, row in sizes.items()]
    rows.append(["geometric mean", *(f"{mean:.2f}" for mean in means)])
    print_table(["Network", "TFLM", "Loaded as it is", "Prepared", "Prepared, streamed"], rows)


def time(corpus: Path) -> None:
    rows, ratios = [], []
    for model in networks(corpus):
        runs = [report("bench", model, "--goal", goal) for goal in ("speed", "ram")]
        ratios.append(runs[1]["median_us"] / runs[0]["median_us"])
        times = [f"{run[key] / 1000:.2f}" for key in ("median_us", "load_us") for run in runs]
        rows.append([f"`{model.parent.name}`", *times[:2], f"{ratios[-1]:.2f}", *times[2:]])
    rows.append(["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}", "", ""])
    print_table(["Network", "Speed, ms", "RAM, ms", "Ratio", "Load for speed", "For RAM"], rows)


if __name__ == "__main__":
    TABLES = {"ram": ram, "time": time}
    if len(sys.argv) != 3 or sys.argv[1] not in TABLES:
        sys.exit(__doc__)
    TABLES[sys.argv[1]](Path(sys.argv[2]))
