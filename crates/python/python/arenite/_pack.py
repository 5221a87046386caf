"""The arena planner alone."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from arenite._native import Error, plan


class Buffer(NamedTuple):
    """Bytes that are live from the time `lower` up to but not at `upper`."""

    lower: int
    upper: int
    size: int
    alignment: int = 1


class Layout(NamedTuple):
    """Offsets at which no two buffers that are live together overlap."""

    offsets: list[int]
    height: int
    """The bytes that they take."""
    lower_bound: int
    """No layout takes fewer. If it is the height, this one is optimal."""


def pack(
    buffers: Iterable[Buffer | tuple[int, int, int] | tuple[int, int, int, int]],
    *,
    capacity: int | None = None,
    planner: Literal["linear", "greedy", "search"] = "search",
    effort: int | None = None,
) -> Layout:
    """The lowest layout that the planner finds, or the first within `capacity`: `arenite pack`."""
    rows = [Buffer(*buffer) for buffer in buffers]
    for index, row in enumerate(rows):
        if row.lower > row.upper or not 0 <= row.size < 2**64 or not 0 <= row.alignment < 2**32:
            raise Error(f"buffer {index} ends before it starts, or has no possible size: {row}")
    # The planner counts time in 32 bits, and only the order of times matters.
    times = sorted({time for row in rows for time in (row.lower, row.upper)})
    rank = {time: index for index, time in enumerate(times)}
    ranked = [(rank[row.lower], rank[row.upper], row.size, row.alignment) for row in rows]
    layout = Layout(*plan(ranked, planner, capacity, effort))
    if capacity is not None and layout.height > capacity:
        verdict = "no layout fits" if layout.lower_bound > capacity else "found no layout that fits"
        raise Error(f"{verdict} in {capacity} bytes; {layout.height} would do")
    return layout
