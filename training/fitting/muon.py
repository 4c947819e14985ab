"""The optimiser of self-play."""

from typing import Any

import numpy as np

from training.support.frameworks import Tensor, load_keras

keras = load_keras()
ops = keras.ops
_MOMENTUM, _ADAM_BETAS = 0.95, (0.9, 0.99)
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's steps, which Muon's are scaled to
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # pushes every singular value towards 1
_ITERATIONS = 5


def orthogonalised(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all 1, by Newton-Schulz iteration."""
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    matrix = matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-12)
    linear, cubic, quintic = _POLYNOMIAL
    for _ in range(_ITERATIONS):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = linear * matrix + ops.matmul(
            matrix, cubic * gram + quintic * ops.matmul(gram, gram)
        )
    return matrix


class Muon(keras.optimizers.Optimizer):  # type: ignore[name-defined]
    """Muon (Jordan et al., 2024) for `matrices`, and Adam for the other variables.

    Keras's own Muon leaves convolutions to Adam, and they are nearly all of these networks.

    Each of `layers`, which have a kernel and a bias, learns as if its inputs had a mean of 0.
    After a ReLU all inputs are positive, so a plain step mostly shifts the outputs, and soon below
    0 for good: whole blocks die that way. Normalisation layers prevent it too, but slow every step.
    """

    def __init__(self, matrices: list[Any], layers: list[Any], **options: Any) -> None:
        super().__init__(learning_rate=0.0, **options)
        self._matrix_paths = {variable.path for variable in matrices}
        self._kernels_and_biases = [(layer.kernel, layer.bias) for layer in layers]
        self._centres = [self.add_variable((layer.kernel.shape[-2], 1)) for layer in layers]

    def _mean_outputs(self) -> list[Tensor]:
        """Return each layer's mean output, without its bias."""
        return [
            ops.sum(ops.reshape(kernel * centre, (-1, kernel.shape[-1])), axis=0)
            for (kernel, _), centre in zip(self._kernels_and_biases, self._centres, strict=True)
        ]

    def centre_on(self, inputs: list[np.ndarray]) -> None:
        """Take a sample of each layer's inputs. A new layer's outputs get a mean of 0."""
        for centre, sample in zip(self._centres, inputs, strict=True):
            centre.assign(sample.reshape(-1, centre.shape[0], 1).mean(axis=0))
        for (_, bias), mean in zip(self._kernels_and_biases, self._mean_outputs(), strict=True):
            if not bias.numpy().any():
                bias.assign(-mean)

    def apply(self, grads: list[Tensor], trainable_variables: list[Any]) -> None:
        gradients = dict(zip(map(id, trainable_variables), grads, strict=True))
        for (kernel, bias), centre in zip(self._kernels_and_biases, self._centres, strict=True):
            gradients[id(kernel)] -= centre * gradients[id(bias)]
        before = self._mean_outputs()
        super().apply(list(gradients.values()), trainable_variables)
        shifts = map(ops.subtract, self._mean_outputs(), before)
        for (_, bias), shift in zip(self._kernels_and_biases, shifts, strict=True):
            bias.assign_sub(shift)

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._is_matrix = [variable.path in self._matrix_paths for variable in variables]
        self._means = [self.add_variable_from_reference(each, "mean") for each in variables]
        self._squares = [self.add_variable_from_reference(each, "square") for each in variables]

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        mean, square = self._means[index], self._squares[index]
        if self._is_matrix[index]:
            momentum = _MOMENTUM * mean + gradient
            self.assign(mean, momentum)
            matrix = ops.reshape(gradient + _MOMENTUM * momentum, (-1, variable.shape[-1]))
            step = ops.reshape(orthogonalised(matrix), variable.shape)
            step *= _ADAM_STEP_SIZE * max(matrix.shape) ** 0.5
        else:
            (first, second), count = _ADAM_BETAS, ops.cast(self.iterations + 1, "float32")
            self.assign_add(mean, (1 - first) * (gradient - mean))
            self.assign_add(square, (1 - second) * (ops.square(gradient) - square))
            spread = ops.sqrt(square / (1 - ops.power(second, count))) + 1e-8
            step = mean / (1 - ops.power(first, count)) / spread
        self.assign_sub(variable, learning_rate * step)
