"""The gradients of a network's loss: by our own backward pass, or else by Keras."""
