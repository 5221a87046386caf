version: "0.2.0"
description: Runs .tflite networks with the answers of TensorFlow Lite Micro, in far less memory
license: MIT OR Apache-2.0
targets: [esp32s3, esp32p4, esp32c2, esp32c3, esp32c5, esp32c6, esp32c61, esp32h2]
dependencies:
  idf: ">=5.3"
