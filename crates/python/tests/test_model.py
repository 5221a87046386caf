import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import arenite
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_a_path_or_bytes_answer_as_tflm(path, images, answers):
    for source in [path, str(path), path.read_bytes(), bytearray(path.read_bytes())]:
        assert_array_equal(arenite.Model(source)(images[2]), answers[2], strict=True)


def test_options_change_no_answer(path, images, answers):
    model = arenite.Model(path, memory={"sram": 4000, "psram": "1MB:8"}, io="rows", goal="ram")
    assert_array_equal(model.run(images)[0], answers, strict=True)


def test_a_batch_keeps_its_order_and_its_form(path, images, answers):
    model, order = arenite.Model(path), np.random.default_rng(1).integers(5, size=100)
    for threads in [None, 1, 3]:
        assert_array_equal(model(images[order, 0], threads=threads), answers[order, 0], strict=True)
    assert model(images[:0, 0]).shape == (0, 5)
    assert_array_equal(model(np.asfortranarray(images[::-1, 0, :, :, 0])), answers[::-1, 0])
    assert_array_equal(model(images[0].tolist()), answers[0])


def test_real_values_are_quantized_and_dequantized(path, images, answers):
    model = arenite.Model(path)
    scores = model((images.astype(np.float64) + 128) / 255, real=True)
    assert_array_equal(scores, (answers.astype(np.float32) + 128) / 256, strict=True)
    with pytest.warns(UserWarning, match="holds 0 to 1"):
        model(images.astype(np.float32), real=True)


def test_halves_round_away_from_zero():
    tensor = arenite.Tensor(0, "x", "int8", (5,), (0.5,), (1,), 0)
    assert tensor.quantize([0.25, -0.25, 1.25, 0.24, 63.4]).tolist() == [2, 0, 4, 1, 127]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ([np.zeros((1, 48, 48, 1), np.float32)], "real=True"),
        ([np.zeros((1, 48, 48, 1), np.uint8)], "astype"),
        ([np.full((1, 48, 48, 1), 200)], "200 is no int8"),
        ([np.zeros((48, 47), np.int8)], r"input 0: it has the shape \[48, 47\]"),
        ([], "has 1 inputs, and 0 were given"),
    ],
)
def test_a_wrong_array_is_refused_with_the_cure(path, arrays, cause):
    with pytest.raises(arenite.Error, match=cause):
        arenite.Model(path).run(*arrays)


def test_a_refusal_has_the_librarys_text(path):
    for options, cause in [
        ({"memory": {"sram": 100}}, 'memory "sram" has 100 bytes, and the model needs'),
        ({"goal": "small"}, "speed, ram"),
        ({"gaol": "ram"}, "--gaol"),
    ]:
        with pytest.raises(arenite.Error, match=cause):
            arenite.Model(path, **options)
    with pytest.raises(ValueError, match="cannot read missing"):
        arenite.Model("missing")
    with pytest.raises(arenite.Error):
        arenite.Model(path.read_bytes()[:5000])


def test_threads_may_share_a_model(path, images, answers):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(arenite.Model(path), [*images] * 8))
    assert_array_equal(results, [*answers] * 8)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_other_threads_run_during_a_batch_and_can_interrupt_it(path, images):
    """With this interval, Python switches threads only where one lets go of its lock."""
    model, started, interval = (
        arenite.Model(path, backend="reference"),
        threading.Event(),
        sys.getswitchinterval(),
    )
    batch, has_finished = images[:, 0].repeat(2000, axis=0).tobytes(), False

    def interrupt():
        started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    sys.setswitchinterval(1000)
    # A shell's background job starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            started.set()
            model._loaded.run([batch], 10_000, 1, False)
            has_finished = True
            thread.join()
    finally:
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, handler)
    assert not has_finished
