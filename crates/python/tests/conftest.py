from pathlib import Path

import numpy as np
import pytest

SHAPES = Path(__file__).parents[3] / "models" / "shapes"


@pytest.fixture
def path():
    return SHAPES / "model.tflite"


@pytest.fixture
def images():
    """Five inputs, shaped (5, 1, 48, 48, 1)."""
    return np.load(SHAPES / "input0.npy")


@pytest.fixture
def answers():
    """TFLM's answers to them, shaped (5, 1, 5)."""
    return np.load(SHAPES / "output0.npy")
