"""TFLM's answers on the public models, where those are beside the checkout."""

import json
from pathlib import Path

import arenite
import numpy as np
import pytest
from numpy.testing import assert_array_equal

CORPUS = Path(__file__).parents[4] / "shared" / "corpus"
CASES = sorted([*CORPUS.glob("models/*/case.json"), *CORPUS.glob("recurrent/*/case.json")])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_the_answers_are_tflms_also_after_a_reset(case):
    rules, model = json.loads(case.read_text()), arenite.Model(case.with_name("model.tflite"))
    inputs = [np.load(case.with_name(f"input{i}.npy")) for i in range(len(model.inputs))]
    outputs = model.run(*inputs)
    for position, output in enumerate(outputs):
        expected = np.load(case.with_name(f"output{position}.npy"))
        assert (output.dtype, output.shape) == (expected.dtype, expected.shape)
        size = np.abs(expected.astype(float))
        allowed = rules.get("tolerance", 0)
        if expected.dtype.kind == "f":
            allowed = np.maximum(1e-4 * (1 + size), rules.get("float_tolerance", 0) * size.max())
        assert (np.abs(output.astype(float) - expected) <= allowed).all()

    twice = model.run(*(array[[0, 0]] for array in inputs), reset=True)
    assert_array_equal(twice[0], outputs[0][[0, 0]])
    model.reset()
    assert_array_equal(model.run(*(array[0] for array in inputs))[0], outputs[0][0])
