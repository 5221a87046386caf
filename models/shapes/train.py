"""Train the shapes classifier on images that this script draws, and record TFLM's answers.

    pip install --pre tensorflow-cpu tflite-micro
    python train.py train     # writes model.tflite and the pictures
    python train.py record    # writes input0.npy, output0.npy and labels.txt; prints the accuracy
    python train.py pictures FOLDER    # writes the held-out images, in a folder for each class

The steps can run in separate environments: they need only TensorFlow, tflite-micro and Pillow, in
that order.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
LABELS = ["circle", "square", "triangle", "cross", "ring"]
SIDE = 48
TRAINING_SEED, HELD_OUT_SEED = 1, 2
HELD_OUT = 2000

Pixels = NDArray[np.uint8]


def draw(rng: np.random.Generator, label: str) -> Pixels:
    """One shape of any size, place and angle, on a shaded and noisy background."""
    radius, angle = rng.uniform(9, 17), rng.uniform(0, 2 * np.pi)
    centre = rng.uniform(radius, SIDE - radius, 2)
    y, x = (np.mgrid[:SIDE, :SIDE] - centre[:, None, None]) / radius

    def along(turn: float) -> NDArray[np.float64]:
        return np.asarray(x * np.cos(angle + turn) + y * np.sin(angle + turn))

    u, v = np.abs(along(0)), np.abs(along(np.pi / 2))
    distance = {
        "circle": np.hypot(x, y) - 0.9,
        "square": np.maximum(u, v) - 0.72,
        "triangle": np.max([along(side * 2 * np.pi / 3) for side in range(3)], axis=0) - 0.5,
        "cross": np.maximum(np.maximum(u, v) - 0.95, np.minimum(u, v) - 0.25),
        "ring": np.abs(np.hypot(x, y) - 0.75) - 0.2,
    }[label]
    coverage = np.clip(0.5 - distance * radius, 0, 1)
    background = rng.uniform(40, 110) + rng.uniform(-10, 10) * x + rng.uniform(-10, 10) * y
    noise = rng.normal(0, rng.uniform(5, 25), (SIDE, SIDE))
    image = background + coverage * rng.uniform(50, 130) + noise
    return np.asarray(np.clip(np.round(image), 0, 255), np.uint8)


def dataset(seed: int, count: int) -> tuple[Pixels, NDArray[np.int64]]:
    """Images of shape [count, SIDE, SIDE, 1], and their classes in rotation."""
    rng = np.random.default_rng(seed)
    classes = np.arange(count, dtype=np.int64) % len(LABELS)
    return np.stack([draw(rng, LABELS[c]) for c in classes])[..., None], classes


def train() -> None:
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(TRAINING_SEED)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    layers = keras.layers

    def activated(layer: keras.Layer, tensor: keras.KerasTensor) -> keras.KerasTensor:
        return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layer(tensor)))

    image = keras.Input((SIDE, SIDE, 1), name="image")
    x = activated(layers.Conv2D(8, 3, strides=2, padding="same"), image)
    x = activated(layers.Conv2D(16, 3, padding="same"), x)
    x = layers.MaxPool2D()(x)
    branch = activated(layers.DepthwiseConv2D(3, padding="same"), x)
    x = layers.Add()([x, layers.Conv2D(16, 1)(branch)])
    x = activated(layers.Conv2D(32, 3, strides=2, padding="same"), x)
    x = layers.GlobalAveragePooling2D()(x)
    model = keras.Model(image, layers.Softmax(name="shape")(layers.Dense(len(LABELS))(x)))

    pixels, classes = dataset(TRAINING_SEED, 8000)
    images = pixels.astype(np.float32) / 255
    epochs, batch = 8, 32
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(images) // batch)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["acc"])
    model.fit(images, classes, batch_size=batch, epochs=epochs, verbose=2)

    def samples() -> Iterator[list[NDArray[np.float32]]]:
        return ([image[None]] for image in images[:500])

    single = keras.Input((SIDE, SIDE, 1), batch_size=1, name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(single, model(single)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    (FOLDER / "model.tflite").write_bytes(converter.convert())

    for label, picture in zip(LABELS, dataset(HELD_OUT_SEED, len(LABELS))[0], strict=True):
        (FOLDER / f"{label}.png").write_bytes(tf.io.encode_png(picture).numpy())


def record() -> None:
    from tflite_micro.python.tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(str(FOLDER / "model.tflite"))
    quantization = interpreter.get_input_details(0)["quantization_parameters"]
    pixels, classes = dataset(HELD_OUT_SEED, HELD_OUT)
    levels = np.round(pixels / 255 / quantization["scales"][0]) + quantization["zero_points"][0]
    inputs = np.clip(levels, -128, 127).astype(np.int8)[:, None]

    def answer(image: NDArray[np.int8]) -> NDArray[np.int8]:
        interpreter.set_input(image, 0)
        interpreter.invoke()
        return np.array(interpreter.get_output(0))

    outputs = np.stack([answer(image) for image in inputs])
    np.save(FOLDER / "input0.npy", inputs[: len(LABELS)])
    np.save(FOLDER / "output0.npy", outputs[: len(LABELS)])
    (FOLDER / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))
    right = int((outputs[:, 0].argmax(axis=1) == classes).sum())
    print(f"{right} of {len(classes)} held-out images are classified correctly")


def pictures(folder: Path) -> None:
    from PIL import Image

    for index, (pixels, number) in enumerate(zip(*dataset(HELD_OUT_SEED, HELD_OUT), strict=True)):
        place = folder / LABELS[number]
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[..., 0]).save(place / f"{index}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the shapes classifier.")
    parser.add_argument("step", choices=["train", "record", "pictures"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path("held-out"))
    arguments = parser.parse_args()
    if arguments.step == "pictures":
        pictures(arguments.folder)
    else:
        {"train": train, "record": record}[arguments.step]()
