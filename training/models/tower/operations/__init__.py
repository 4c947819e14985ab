"""The operations of networks. Each class has one's shape, forward and backward pass and ONNX form.

A new one needs no other change than a line in `keras_reader.py`, if Keras networks are to use it.
"""
