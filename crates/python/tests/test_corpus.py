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


@pytest.mark.skipif(not CASES, reason="the public models are not beside the checkout")
def test_a_chosen_shape_is_that_of_the_inputs_and_outputs():
    folder = CORPUS / "exported" / "dense_3d_free_batch"
    values, answers = (np.load(folder / f"{name}0.npy")[:2, 0] for name in ["input", "output"])
    for shape in [(2, 7, 5), {0: [2, 7, 5]}]:
        model = arenite.Model(folder / "model.tflite", shape=shape, signature="serving_default")
        assert (model.inputs[0].shape, model.outputs[0].shape) == ((2, 7, 5), (2, 2))
        assert_array_equal(model(values), answers, strict=True)
