"""Records the features that pymicro-features finds in the tests' sound, in `features.txt`.

pip install pymicro-features
python crates/audio/tests/audio/record.py
"""

import struct
from collections.abc import Iterator
from functools import reduce
from importlib.metadata import version
from pathlib import Path

from pymicro_features import MicroFrontend

STEP_BYTES = 320


def sound() -> Iterator[int]:
    """As in `front_end.rs`."""
    state = 1
    for at in range(160_000):
        state = (state * 1_664_525 + 1_013_904_223) % 2**32
        burst = at // 800
        square = 32767 if at // (1 + burst % 23) % 2 == 0 else -32768
        noise = ((state >> 16) ^ 0x8000) - 0x8000
        yield (square if burst % 3 == 2 else noise) >> (15 - burst * 7 % 16)


def main() -> None:
    data = b"".join(struct.pack("<h", sample) for sample in sound())
    front_end, frames = MicroFrontend(), []
    for at in range(0, len(data), STEP_BYTES):
        if reals := front_end.process_samples(data[at : at + STEP_BYTES]).features:
            frames.append([round(real * 25.6) for real in reals])

    source = f"pymicro-features {version('pymicro-features')}"
    lines = [f"# Written by record.py with {source}: a hash of each 50 frames, and the first."]
    for at in range(0, len(frames), 50):
        features = (feature for frame in frames[at : at + 50] for feature in frame)
        digest = reduce(lambda digest, feature: (digest * 1009 + feature) % 2**32, features, 0)
        lines.append(f"{digest} {frames[at]}")
    Path(__file__).with_name("features.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
