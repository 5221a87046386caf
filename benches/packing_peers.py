"""Minimises CSV problems with `arenite pack` and with omnimalloc, and prints a Markdown table.

Usage: python packing_peers.py ARENITE FILE.csv...    (after `pip install omnimalloc`)

A cell is the height's excess over the most bytes that are live at once, and the CPU time.
"""

import csv
import importlib
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path

# Past these counts of buffers, the peers take minutes or gigabytes.
PEERS = {"OmniAllocator": 30_000, "SupermallocAllocator": 2_000}


def most_live(rows: list[dict[str, str]]) -> int:
    starts = [(int(row["lower"]), int(row["size"])) for row in rows]
    ends = [(int(row["upper"]), -int(row["size"])) for row in rows]
    return max(accumulate(change for _, change in sorted(starts + ends)))


def arenite(program: str, planner: str, path: Path) -> int:
    command = [program, "pack", str(path), "--planner", planner]
    layout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = csv.DictReader(layout.splitlines())
    return max(int(row["offset"]) + int(row["size"]) for row in rows)


def peer(name: str, path: Path) -> Callable[[], int]:
    """Reads the file first, so that Python's parsing is not timed."""
    omnimalloc = importlib.import_module("omnimalloc")
    pool = importlib.import_module("omnimalloc.io").load_allocation(path)
    allocator = getattr(importlib.import_module("omnimalloc.allocators"), name)()
    return lambda: int(omnimalloc.allocate(pool, allocator).size)


def cell(solve: Callable[[], int], bound: int) -> str:
    before = sum(os.times()[:4])
    height = solve()
    return f"{height / bound - 1:.2%}, {sum(os.times()[:4]) - before:.2f} s"


def main() -> None:
    program, *files = sys.argv[1:]
    print("| Problem | Buffers | `greedy` | `search` |", " | ".join(PEERS), "|")
    print("|---" + "|--:" * (3 + len(PEERS)) + "|")
    for path in map(Path, files):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        bound = most_live(rows)
        cells = [path.stem, f"{len(rows):,}"]
        for planner in ("greedy", "search"):
            cells.append(cell(partial(arenite, program, planner, path), bound))
        for name, limit in PEERS.items():
            cells.append(cell(peer(name, path), bound) if len(rows) <= limit else "not run")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
