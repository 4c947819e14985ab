"""Writes a tiny KataGo network with random weights, and works out in plain NumPy what it says."""

import gzip

import numpy as np

_FUNCTIONS = {
    "ACTIVATION_RELU": lambda x: np.maximum(x, 0),
    "ACTIVATION_MISH": lambda x: x * np.tanh(np.log1p(np.exp(x))),
    "ACTIVATION_IDENTITY": lambda x: x,
}


def pooled(x, is_for_value=False):
    mean, factor = x.mean(axis=(0, 1)), (len(x) - 14) / 10
    third = mean * (factor**2 - 0.1) if is_for_value else x.max(axis=(0, 1))
    return np.concatenate([mean, mean * factor, third])


class TinyNetwork:
    """Each method writes a layer, and returns it as a function."""

    def __init__(self, version=8, width=20, in_text=False, seed=0):
        self.version, self.in_text, self.content = version, in_text, b""
        self.random, self.lead_unit = np.random.default_rng(seed), 15 if version >= 13 else 20
        kinds = ["ordinary_block", "gpool_block", *["nested_bottleneck_block"] * (version >= 11)]
        self.write("tiny", version, 22, 19)
        self.write(*[20, 20, 20, self.lead_unit, 40, 0.25, 30] * (version >= 13))
        self.write(*[0] * 8 * (version >= 15), "trunk", len(kinds), width, width, 9, 7, 7)
        self.write(*[0] * 6 * (version >= 15))
        self.stem = self.convolution(3 if version >= 15 else 5, 22, width, gain=2)
        self.from_globals = self.matrix(19, width)
        self.trunk = self.chain(*(self.block(kind, width) for kind in kinds), self.norm(width))
        policies = 4 if version >= 16 else 2 if version >= 12 else 1
        self.write("policy")
        self.cells = self.convolution(1, width, 6)
        self.pooling = self.chain(self.convolution(1, width, 5), self.norm(5), pooled)
        self.to_bias = self.matrix(15, 6)
        self.policy = self.chain(self.norm(6), self.convolution(1, 6, policies))
        hidden = [self.dense(15, 6), self.activation()] if version >= 15 else []
        self.passing = self.chain(*hidden, self.matrix(6 if hidden else 15, policies))
        self.write("value")
        self.features = self.chain(self.convolution(1, width, 8), self.norm(8))
        self.summary = self.chain(lambda x: pooled(x, True), self.dense(24, 10), self.activation())
        self.outcome, self.scores = self.dense(10, 3), self.dense(10, 6 if version >= 9 else 4)
        self.ownership = self.convolution(1, 8, 1)

    def save(self, path):
        path.write_bytes(gzip.compress(self.content) if path.suffix == ".gz" else self.content)
        return path

    def __call__(self, planes, numbers):
        """Return the logits of the policy, the outcome and the ownership, and the raw lead."""
        trunk = self.trunk(self.stem(planes) + self.from_globals(numbers))
        pools, features = self.pooling(trunk), self.features(trunk)
        cells = self.policy(self.cells(trunk) + self.to_bias(pools))
        policy, summary = np.append(cells[..., 0], self.passing(pools)[0]), self.summary(features)
        lead = self.scores(summary)[2] * self.lead_unit
        return policy, self.outcome(summary), self.ownership(features).ravel(), lead

    def write(self, *words):
        self.content += "".join(f"{word}\n" for word in words).encode()

    def weights(self, *shape, mean=0.0, spread=0.2):
        drawn = self.random.normal(mean, spread, shape).astype("<f4")
        if self.in_text:
            self.write(*(" ".join(map(str, row)) for row in drawn.reshape(-1, shape[-1])))
        else:
            self.content += b"@BIN@" + drawn.tobytes() + b"\n"
        return drawn.astype(float)

    def chain(self, *layers):
        return lambda x: self.chain(*layers[1:])(layers[0](x)) if layers else x

    def convolution(self, side, depth, width, gain=1):
        self.write("convolution", side, side, depth, width, 1, 1)
        kernel = self.weights(side, side, depth, width, spread=gain / side / depth**0.5)

        def convolve(x):
            wider, size = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)]), len(x)
            taps = np.ndindex(side, side)
            return sum(wider[y : y + size, z : z + size] @ kernel[y, z] for y, z in taps)

        return convolve

    def matrix(self, depth, width):
        self.write("matrix", depth, width)
        matrix = self.weights(depth, width, spread=0.7 / depth**0.5)
        return lambda x: x @ matrix

    def dense(self, depth, width):
        product = self.matrix(depth, width)
        self.write("bias", width)
        bias = self.weights(width)
        return lambda x: product(x) + bias

    def activation(self, kinds=3):
        kind = list(_FUNCTIONS)[self.random.integers(kinds)] if self.version >= 11 else None
        self.write("activation", *[kind] * bool(kind))
        return _FUNCTIONS[kind or "ACTIVATION_RELU"]

    def norm(self, width):
        has_scale, has_bias = self.random.integers(2, size=2)
        self.write("norm", width, 0.1, has_scale, has_bias)
        mean, variance = self.weights(width), self.weights(width, mean=1, spread=0.1)
        scale = self.weights(width, mean=1) if has_scale else 1
        bias = self.weights(width) if has_bias else 0
        activate = self.activation(2)  # KataGo's pooling counts on a floor, which the third lacks
        return lambda x: activate((x - mean) / np.sqrt(variance + 0.1) * scale + bias)

    def block(self, kind, width, middle=9):
        is_nested = kind == "nested_bottleneck_block"
        self.write(kind, "block", *[2] * is_nested)
        before, first = self.norm(width), self.convolution(1 if is_nested else 3, width, middle)
        if kind == "gpool_block":
            pooling = self.convolution(3, width, 7), self.norm(7), pooled
            bias = self.chain(*pooling, self.matrix(21, middle))
        inner = [self.block(each, middle) for each in ["gpool_block", "ordinary_block"] * is_nested]
        last = self.chain(
            *inner, self.norm(middle), self.convolution(3 - 2 * is_nested, middle, width)
        )
        if kind == "gpool_block":
            return lambda x: x + last(first(before(x)) + bias(before(x)))
        return lambda x: x + last(first(before(x)))
