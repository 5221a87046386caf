"""Scripts as they are written for LiteRT."""

import numpy as np
import pytest
from arenite import Interpreter, prepare
from numpy.testing import assert_array_equal


def test_the_usual_script(path, images, answers):
    interpreter = Interpreter(model_path=str(path), num_threads=2)
    interpreter.allocate_tensors()
    (image,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
    assert (image["dtype"], image["shape"].tolist()) == (np.int8, [1, 48, 48, 1])
    assert scores["quantization"] == (1 / 256, -128)
    for pixels, answer in zip(images, answers, strict=True):
        interpreter.set_tensor(image["index"], pixels)
        interpreter.invoke()
        assert_array_equal(interpreter.get_tensor(scores["index"]), answer, strict=True)

    interpreter.tensor(image["index"])()[0] = images[1, 0]
    interpreter.invoke()
    assert_array_equal(interpreter.tensor(scores["index"])(), answers[1])
    for wrong in [images[0].astype(np.float32), images[0, 0]]:
        with pytest.raises(ValueError, match="convert it"):
            interpreter.set_tensor(image["index"], wrong)


def test_only_the_leading_one_can_be_resized(path, images, answers):
    interpreter = Interpreter(model_content=path.read_bytes())
    interpreter.resize_tensor_input(0, [5, 48, 48, 1])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, images[:, 0])
    interpreter.invoke()
    assert_array_equal(
        interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), answers[:, 0]
    )
    with pytest.raises(ValueError, match="is fixed"):
        interpreter.resize_tensor_input(0, [1, 96, 96, 1])


def test_a_signature_runs_by_name_also_once_prepared(path, images, answers):
    for content in [path.read_bytes(), prepare(path)]:
        interpreter = Interpreter(model_content=content)
        names = {"inputs": ["image"], "outputs": ["output_0"]}
        assert interpreter.get_signature_list() == {"serving_default": names}
        runner = interpreter.get_signature_runner()
        assert_array_equal(runner(image=images[3])["output_0"], answers[3])
        assert runner.get_input_details()["image"]["index"] == 0
    with pytest.raises(ValueError, match="serving_default"):
        interpreter.get_signature_runner("train")


def test_constants_and_preserved_tensors_can_be_read(path, images, answers):
    interpreter = Interpreter(path, experimental_preserve_all_tensors=True)
    interpreter.set_tensor(0, images[4])
    interpreter.invoke()
    details = interpreter.get_tensor_details()
    assert all(interpreter.get_tensor(d["index"]).shape == tuple(d["shape"]) for d in details)

    logits = details[interpreter.get_output_details()[0]["index"] - 1]
    reals = interpreter.get_tensor(logits["index"]).astype(float) * logits["quantization"][0]
    softmax = np.exp(reals) / np.exp(reals).sum()
    assert np.abs(256 * softmax - 128 - answers[4]).max() <= 1
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors"):
        Interpreter(path).get_tensor(logits["index"])
