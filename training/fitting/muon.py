"""The optimiser of self-play."""

from typing import Any

from training.fitting.framework import keras
from training.fitting.networks import Tensor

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


class Muon(keras.optimizers.Optimizer):
    """Muon (Jordan et al., 2024) for `matrices`, and Adam for the other variables.

    Keras's own Muon leaves convolutions to Adam, and they are nearly all of these networks.
    """

    def __init__(self, matrices: list[Any], learning_rate: float, **options: Any) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        self._matrix_paths = {variable.path for variable in matrices}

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
