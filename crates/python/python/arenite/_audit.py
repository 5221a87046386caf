"""Where a model's bytes go."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from arenite._files import ModelSource, Options, flags, read
from arenite._native import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Audit(Mapping[str, Any]):
    """The keys of `arenite audit --json`. It prints as a table, and a notebook draws it."""

    def __init__(self, report: Report, title: str) -> None:
        self._report, self._title = report, title
        self._keys: dict[str, Any] = json.loads(report.json())

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return self._report.text()

    def html(self) -> str:
        """A page that draws it all, and needs no other file."""
        return self._report.html(self._title)

    def _repr_html_(self) -> str:
        # In a frame, the page's style and the notebook's leave each other alone.
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'


def audit(model: ModelSource, **options: Unpack[Options]) -> Audit:
    """The bytes that a model needs on a device. `backend` may be that of any processor."""
    title = os.path.basename(model) if isinstance(model, str | os.PathLike) else "model"
    return Audit(Report(read(model), flags(options)), title)
