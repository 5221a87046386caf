"""Converts common Keras layers in every mode, and compares arenite's answers with LiteRT's.

    pip install tensorflow-cpu ai-edge-litert
    python models/sweep.py convert FOLDER
    python models/sweep.py compare FOLDER ARENITE

`convert` skips what it has already tried, so run it again if the converter crashes. `compare`
prints the table of docs/converting.md, and fails if a converted model does not agree.
"""

import contextlib
import io
import itertools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# The most that answers may differ by, in percent of the largest.
MODES = {"float32": 0.01, "dynamic range": 2.5, "int8": 1.0, "16x8": 1.0}
BATCHES = (1, None)
IMAGE, SEQUENCE, VECTOR = (8, 8, 16), (6, 24), (48,)

Network = tuple[tuple[int, ...], Callable[[Any], Any]]


def networks() -> dict[str, Network]:
    """Each has enough weights for the dynamic-range mode to quantize them."""
    from keras import layers, ops

    def chain(*steps: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def apply(x: Any) -> Any:
            for step in steps:
                x = step(x)
            return x

        return apply

    def dense(activation: str | None = None) -> Any:
        return layers.Dense(24, activation, bias_initializer="normal")

    def conv(**options: Any) -> Any:
        return layers.Conv2D(8, 3, bias_initializer="normal", **options)

    def merged(x: Any) -> Any:
        a, b = dense()(x), dense()(x)
        kinds = (layers.Add, layers.Subtract, layers.Multiply, layers.Average, layers.Maximum)
        return layers.Concatenate()([kind()([a, b]) for kind in kinds])

    def side_by_side(*names: str) -> Callable[[Any], Any]:
        def apply(x: Any) -> Any:
            return layers.Concatenate()([layers.Activation(name)(x) for name in names])

        return chain(dense(), apply)

    def token(x: Any) -> Any:
        return ops.cast(ops.abs(x) * 60, "int32")

    return {
        "Dense, Softmax": (VECTOR, chain(dense("relu"), dense("softmax"))),
        "Dense on a sequence, Flatten": (SEQUENCE, chain(layers.Dense(48), layers.Flatten())),
        "Conv2D, BatchNormalization": (IMAGE, chain(conv(), layers.BatchNormalization())),
        "Conv2D with dilation, groups": (IMAGE, chain(conv(dilation_rate=2), conv(groups=2))),
        "Conv1D, causal and dilated": (
            SEQUENCE,
            layers.Conv1D(16, 3, padding="causal", dilation_rate=2),
        ),
        "SeparableConv2D": ((6, 6, 128), layers.SeparableConv2D(16, 3, strides=2)),
        "Conv2DTranspose": (IMAGE, layers.Conv2DTranspose(8, 3, 2, "same", activation="relu")),
        "Conv1DTranspose": (SEQUENCE, layers.Conv1DTranspose(16, 3, 2)),
        "Max, average and global pooling": (
            IMAGE,
            chain(
                conv(padding="same"),
                layers.MaxPool2D(),
                layers.AveragePooling2D(2),
                layers.GlobalAveragePooling2D(),
            ),
        ),
        "Pooling in one dimension": (
            SEQUENCE,
            chain(layers.Conv1D(16, 3), layers.MaxPool1D(), layers.GlobalMaxPool1D()),
        ),
        "UpSampling2D, nearest": (IMAGE, chain(conv(), layers.UpSampling2D())),
        "UpSampling2D, bilinear": (
            IMAGE,
            chain(conv(), layers.UpSampling2D(interpolation="bilinear")),
        ),
        "UpSampling1D, RepeatVector": (
            VECTOR,
            chain(dense(), layers.RepeatVector(3), layers.UpSampling1D()),
        ),
        "ZeroPadding2D, Cropping2D, Permute": (
            IMAGE,
            chain(layers.ZeroPadding2D(), conv(), layers.Cropping2D(1), layers.Permute((3, 1, 2))),
        ),
        "Add, Subtract, Multiply, Average, Maximum": (VECTOR, merged),
        "LayerNormalization": (SEQUENCE, chain(layers.Dense(48), layers.LayerNormalization())),
        "GroupNormalization": (IMAGE, chain(conv(), layers.GroupNormalization(2))),
        "UnitNormalization, Rescaling": (
            VECTOR,
            chain(layers.Rescaling(2.0, 0.5), dense(), layers.UnitNormalization()),
        ),
        "sigmoid, tanh, silu, relu6, hard_silu": (
            VECTOR,
            side_by_side("sigmoid", "tanh", "silu", "relu6", "hard_silu"),
        ),
        "gelu, softplus, mish": (VECTOR, side_by_side("gelu", "softplus", "mish")),
        "elu, selu, softsign, hard_sigmoid": (
            VECTOR,
            side_by_side("elu", "selu", "softsign", "hard_sigmoid"),
        ),
        "LeakyReLU, PReLU": (
            VECTOR,
            chain(dense(), layers.LeakyReLU(), layers.PReLU("normal")),
        ),
        "Embedding": ((6,), chain(token, layers.Embedding(64, 24), dense())),
        "MultiHeadAttention": (SEQUENCE, lambda x: layers.MultiHeadAttention(2, 24)(x, x)),
        "Attention": (SEQUENCE, lambda x: layers.Attention()([dense()(x), x])),
        "TimeDistributed": (SEQUENCE, layers.TimeDistributed(layers.Dense(48))),
        "LSTM": (SEQUENCE, layers.LSTM(16)),
        "LSTM, GRU, stacked": (
            SEQUENCE,
            chain(layers.LSTM(16, return_sequences=True), layers.GRU(24, return_sequences=True)),
        ),
        "SimpleRNN": (SEQUENCE, layers.SimpleRNN(48, return_sequences=True)),
        "Bidirectional": (SEQUENCE, layers.Bidirectional(layers.LSTM(16, return_sequences=True))),
        "LSTM, unrolled": (SEQUENCE, layers.LSTM(16, unroll=True)),
    }


def converted(model: Any, mode: str, samples: Any, flex: bool) -> bytes:
    import tensorflow as tf

    sets, converter = tf.lite.OpsSet, tf.lite.TFLiteConverter.from_keras_model(model)
    allowed = [sets.TFLITE_BUILTINS]
    if mode != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode in ("int8", "16x8"):
        converter.representative_dataset = lambda: ([sample] for sample in samples)
    if mode == "16x8":
        allowed.append(sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8)
    if flex:
        allowed.append(sets.SELECT_TF_OPS)
        converter._experimental_lower_tensor_list_ops = False
    converter.target_spec.supported_ops = allowed
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def litert(path: Path, samples: Any) -> Any:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    runtime = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    runtime.allocate_tensors()
    answers = []
    for sample in samples:
        runtime.set_tensor(runtime.get_input_details()[0]["index"], sample)
        runtime.invoke()
        answers.append(runtime.get_tensor(runtime.get_output_details()[0]["index"]))
    return np.stack(answers)


def convert(folder: Path) -> None:
    import keras

    for number, name in enumerate(networks()):
        for batch in BATCHES:
            keras.utils.set_random_seed(number)
            shape, layer = networks()[name]
            entry = keras.Input(shape, batch_size=batch)
            model = keras.Model(entry, layer(entry))
            samples = np.random.default_rng(number).uniform(-1, 1, (8, 1, *shape)).astype("f4")
            for mode in MODES:
                case = folder / f"{number:02}-{mode.replace(' ', '-')}-{batch or 'free'}"
                if case.exists():
                    continue
                case.mkdir(parents=True)
                (case / "name").write_text(name)
                np.save(case / "input.npy", samples)
                np.save(case / "keras.npy", np.stack([model(sample) for sample in samples]))
                for flex in (False, True):
                    with contextlib.suppress(Exception):
                        (case / "model.tflite").write_bytes(converted(model, mode, samples, flex))
                        break
                with contextlib.suppress(Exception):
                    np.save(case / "litert.npy", litert(case / "model.tflite", samples))


def difference(case: Path, command: str, limit: float) -> tuple[str, bool]:
    """The largest, in percent of the largest answer, and whether it is within the limit."""
    if not (case / "model.tflite").exists():
        return "none", True
    output = case / "arenite.npy"
    call = [command, "run", f"{case}/model.tflite", "-i", f"{case}/input.npy", "-o", str(output)]
    if subprocess.run(call, stdout=subprocess.DEVNULL, check=False).returncode:
        return "refused", False
    for oracle, mark in ((case / "litert.npy", ""), (case / "keras.npy", " K")):
        if oracle.exists():
            expected = np.load(oracle)
            error = np.abs(np.load(output).reshape(expected.shape) - expected).max()
            share = 100 * error / np.abs(expected).max()
            if share <= limit:
                return f"{share:.2f}{mark}", True
    return "differs", False


def compare(folder: Path, command: str) -> bool:
    agrees = True
    print("| Layers |", " | ".join(MODES), "|\n|---|" + "---|" * len(MODES))
    for number, cases in itertools.groupby(sorted(folder.iterdir()), lambda it: it.name[:2]):
        cells = []
        for mode, limit in MODES.items():
            names = [f"{number}-{mode.replace(' ', '-')}-{batch or 'free'}" for batch in BATCHES]
            results = [difference(folder / name, command, limit) for name in names]
            agrees &= all(is_near for _, is_near in results)
            cells.append(" / ".join(dict.fromkeys(text for text, _ in results)))
        print("|", (next(cases) / "name").read_text(), "|", " | ".join(cells), "|")
    return agrees


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["convert", folder]:
            convert(Path(folder))
        case ["compare", folder, command]:
            sys.exit(not compare(Path(folder), command))
        case _:
            sys.exit(__doc__)
