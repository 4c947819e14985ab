"""The residual block of a prior's tower."""

from typing import Any

from training.models.architectures.architecture import Branch
from training.support.frameworks import Layer, Tensor

_POOLING_EVERY = 3  # blocks, from the second on


def convolution(layers: Any, filters: int, initializer: str, **options: Any) -> Layer:
    return layers.Conv2D(filters, 3, padding="same", kernel_initializer=initializer, **options)


def block(layers: Any, features: Tensor, filters: int, index: int) -> tuple[Tensor, list[Branch]]:
    """It starts as the identity, which stands in for normalisation. Some add a bias that is pooled
    from the whole board. It ends in its ReLU, which a runtime can fold into the addition."""
    name = f"block{index}"
    feeds = [convolution(layers, filters, "he_normal", name=f"{name}_in")]
    branch = feeds[0](features)
    if index % _POOLING_EVERY == 1:
        pooled = layers.GlobalAveragePooling2D(keepdims=True)(features)
        feeds.append(layers.Conv2D(filters, 1, name=f"{name}_pool"))
        branch = layers.Add()([branch, feeds[1](pooled)])
    last = convolution(layers, filters, "zeros", name=f"{name}_out")
    features = layers.ReLU()(layers.Add()([features, last(layers.ReLU()(branch))]))
    return features, [Branch(feeds, last)]
