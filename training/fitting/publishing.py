"""Hands a learning network to the threads that play, in its fastest form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mcts.contract.game import Game
from mcts.search.evaluator import Predictor
from training.fitting import export
from training.fitting.framework import gpus, keras
from training.fitting.networks import fits_any_board
from training.fitting.with_keras import KerasNetwork
from training.models import runtimes
from training.models.dense import DenseNetwork
from training.models.lite import LiteNetwork
from training.models.runtimes import AUTO, FLOAT32, INT8, KERAS

Maker = Callable[[], Predictor]
_ROWS_A_STEP = 16  # LiteRT gains little from more, and they outgrow the processor's cache


class Publisher:
    def __init__(self, game: Game, runtime: str, is_for_others: bool = False) -> None:
        """Other machines cannot share this one's GPU."""
        self._game, self._asked, self._is_for_others = game, runtime, is_for_others
        self._chosen = None if runtime == AUTO else runtime
        self._stencils: dict[int, export.Stencil] = {}
        self.runtime = FLOAT32  # that of the latest network

    def to_lite(self, network: Any) -> bytes:
        if (shape := network.count_params()) not in self._stencils:
            self._stencils[shape] = export.Stencil(network)
        return self._stencils[shape](network)

    def _exact_maker(self, network: Any) -> Maker:
        if fits_any_board(network):
            return partial(LiteNetwork, self.to_lite(network), self._game, _ROWS_A_STEP)
        return partial(DenseNetwork, export.dense_layers(network, self._game.move_count + 1))

    def _maker(self, network: Any, runtime: str, planes: np.ndarray) -> Maker | None:
        """None if the network has no such form."""
        game, outputs = self._game, self._game.move_count + 1
        if runtime == KERAS:
            frozen = keras.models.clone_model(network)
            frozen.set_weights(network.get_weights())
            shared = KerasNetwork(game, frozen, outputs)
            shared(planes[:1])  # builds its function, which two threads must not do at once
            return lambda: shared
        if runtime == FLOAT32:
            return self._exact_maker(network)
        content = export.quantise(game, network, planes) if fits_any_board(network) else None
        return partial(LiteNetwork, content, game, _ROWS_A_STEP) if content else None

    def maker(self, network: Any, planes: np.ndarray, rows: int) -> Maker:
        """`planes` are typical inputs, and the threads will ask about `rows` of them at once."""
        if self._chosen is None:
            names = [FLOAT32, INT8, *[KERAS] * bool(gpus() and not self._is_for_others)]
            forms = {name: make() for name in names if (make := self._maker(network, name, planes))}
            self._chosen = runtimes.fastest(forms, np.resize(planes, (rows, *planes.shape[1:])))
        maker = self._maker(network, self._chosen, planes)
        if maker and self._chosen == INT8 and self._asked == AUTO:
            exact = self._exact_maker(network)
            maker = maker if export.agreement(exact(), maker(), planes)["kept"] else None
        self.runtime = self._chosen if maker else FLOAT32
        return maker or self._exact_maker(network)
