"""A stack of fully connected layers with ReLU between them."""

from typing import ClassVar

from training.models.architectures.architecture import Architecture, Built, Defaults
from training.models.tasks import Head, Kills, Prior, Task
from training.support.frameworks import load_keras


class Dense(Architecture):
    name = "dense"
    recipes: ClassVar[dict[type[Task], Defaults]] = {
        Kills: Defaults((64, 32), 8, 256, 0.01),
        Prior: Defaults((256, 128), 12, 256, 0.005),
    }

    def heads(self, task: Task) -> list[Head]:
        has_extras = task.game.has_score or task.game.has_ownership
        return [*task.heads, *task.extra_heads] if has_extras else task.heads

    def build(self, task: Task) -> Built:
        keras = load_keras()
        inputs = features = keras.Input(task.input_shape)
        hidden = [keras.layers.Flatten()]
        hidden += [keras.layers.Dense(width, activation="relu") for width in self.layers]
        for layer in (*hidden, keras.layers.Dense(sum(head.size for head in self.heads(task)))):
            features = layer(features)
        return Built(self, task, keras.Model(inputs, features), [hidden])
