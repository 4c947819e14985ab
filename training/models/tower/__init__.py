"""Our own runtime for networks, which needs neither Keras nor a C compiler.

A network is a graph of `operations`, which `keras_reader` or any other reader builds, and which
`steps` fuses and puts in order. Each operation defines its own part in all that follows: `assembly`
lays the steps out as a `program` that `network` runs, `tape` takes a training batch through them
and back, `onnx_writer` exports them, and `in_keras` runs them on a GPU.
"""
