"""The compiled runtime for towers, which needs neither Keras nor a C compiler.

A model is read as a `graph` of layers, which become `steps`, which `assembly` lays out as a
`program`. The `interpreter` runs that, mostly in `winograd` and `products`. Python calls it
through `network`, and other kernels through `program.forward`.
"""
