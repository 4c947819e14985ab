"""The optimiser: Muon for the hidden layers, and Adam for the rest."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

_MOMENTUM, _ADAM_BETAS = 0.95, (0.9, 0.99)
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's steps, which Muon's are scaled to
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # pushes every singular value towards 1
_ITERATIONS = 5
_TINY = 1e-14  # keeps a mean that gets no gradient from the denormal numbers, which are slow


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """Return roughly the nearest matrix whose singular values are all 1, by Newton-Schulz."""
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-8)
    linear, cubic, quintic = _POLYNOMIAL
    diagonal = linear * np.eye(matrix.shape[1], dtype=matrix.dtype)
    # Each step multiplies by a polynomial of the Gram matrix, so only that small one is kept up.
    gram, product = matrix.T @ matrix.copy(), None  # BLAS's symmetric product is slower
    for _ in range(_ITERATIONS):
        factor = diagonal + cubic * gram + quintic * (gram @ gram)
        gram, product = factor @ gram @ factor, factor if product is None else product @ factor
    return matrix @ product


class Muon:
    """Muon (Jordan et al., 2024) for the `matrices` among `weights`, and Adam for the others.

    `biases` gives the index of a kernel's bias. Such a layer learns as if its inputs had a mean of
    0. After a ReLU all inputs are positive, so a plain step mostly shifts the outputs, and soon
    below 0 for good: whole blocks die that way. Normalisation prevents it too, but slows each step.
    """

    def __init__(
        self,
        weights: Sequence[np.ndarray],
        matrices: Collection[int],
        biases: Mapping[int, int],
        weight_decay: float = 0.0,
    ) -> None:
        """Optimise `weights` in place. Only kernels decay."""
        self._weights, self._matrices, self._biases = weights, matrices, biases
        self._weight_decay, self.steps = weight_decay, 0
        self._centres = {at: np.zeros((weights[at].shape[-2], 1), np.float32) for at in biases}
        self._means, self._squares = ([*map(np.zeros_like, weights)] for _ in range(2))

    @property
    def state(self) -> list[np.ndarray]:
        return [*self._centres.values(), *self._means, *self._squares]

    def _mean_output(self, index: int, kernel: np.ndarray) -> np.ndarray:
        by_place = self._centres[index].T @ kernel.reshape(-1, *kernel.shape[-2:])
        return by_place.sum(axis=(0, 1))

    def centre_on(self, mean_inputs: Mapping[int, np.ndarray]) -> None:
        """Take the mean input of each kernel. A new unit's output gets a mean of 0."""
        for index, mean in mean_inputs.items():
            self._centres[index][:, 0], bias = mean, self._weights[self._biases[index]]
            bias -= (bias == 0) * self._mean_output(index, self._weights[index])

    def _direction(self, index: int, gradient: np.ndarray) -> np.ndarray:
        mean, square = self._means[index], self._squares[index]
        gradient += _TINY
        if index in self._matrices:
            mean *= _MOMENTUM
            mean += gradient
            matrix = (gradient + _MOMENTUM * mean).reshape(-1, mean.shape[-1])
            size = _ADAM_STEP_SIZE * max(matrix.shape) ** 0.5
            return size * orthogonalised(matrix).reshape(mean.shape)
        first, second = _ADAM_BETAS
        mean += (1 - first) * (gradient - mean)
        square += (1 - second) * (gradient * gradient - square)
        spread = np.sqrt(square / (1 - second**self.steps)) + 1e-8
        return mean / (1 - first**self.steps) / spread

    def step(self, gradients: Sequence[np.ndarray], learning_rate: float) -> None:
        """Update the weights from their `gradients`, which it may change."""
        self.steps += 1
        for index, bias in self._biases.items():
            gradients[index][...] -= self._centres[index] * gradients[bias]
        for index, (weights, gradient) in enumerate(zip(self._weights, gradients, strict=True)):
            change = self._direction(index, gradient)
            if weights.ndim > 1:
                change += self._weight_decay * weights
            change *= -learning_rate
            weights += change
            if index in self._biases:
                self._weights[self._biases[index]][...] -= self._mean_output(index, change)
