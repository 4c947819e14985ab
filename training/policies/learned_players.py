"""Players and playouts that ask a model about each position from Python."""

import math
from abc import abstractmethod

import numpy as np

from mcts.compiled.randomness import Stream, draw_below, draw_fraction
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.contract.records import value_for
from mcts.players.player import Player
from mcts.search.decision import Candidate, Decision
from training.data import encoders
from training.models.runtimes import Network
from training.models.tasks.task import Task, log_softmax
from training.policies.g2g import shortlists


class ModelPlayer(Player):
    """A player that is also the slow reference playout, which asks the model at every move."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def draw(self, state: State, stream: Stream) -> int:
        """Return a move for a playout, which must vary."""

    def play_out(
        self, record: np.void, stream: Stream, cutoff: int, scratch: verbs.Scratch
    ) -> tuple[float, int]:
        state = State(self.game, record)
        player, plies = state.to_move, 0
        while plies < cutoff and not state.is_over:
            move = self.draw(state, stream)
            scratch.trail[plies] = 2 * move + state.to_move
            state.force(move)
            plies += 1
        return value_for(record, player), plies


class G2GPlayer(ModelPlayer):
    """Plays the most kills that a classifier is sure of, and knows of no others."""

    def __init__(
        self, task: Task, network: Network, threshold: float, draws: bool, defends: bool = False
    ) -> None:
        super().__init__(task.game)
        self._task, self._network, self._rule = task, network, (threshold, defends)
        self.is_deterministic = not draws

    def shortlist(self, state: State) -> np.ndarray:
        records = encoders.records_of([state])
        return shortlists(self._task, self._network, records, *self._rule)[0]

    def draw(self, state: State, stream: Stream) -> int:
        moves = self.shortlist(state)
        return int(moves[draw_below(stream, len(moves))])

    def choose(self, state: State, stream: Stream) -> Decision:
        moves = self.shortlist(state).tolist()
        chosen = 0 if self.is_deterministic else draw_below(stream, len(moves))
        return Decision(moves[chosen], None, [Candidate(move) for move in moves])


class PriorPlayer(ModelPlayer):
    """Plays the prior's favourite, or at a temperature above 0 a sample of it.

    A share of its moves, the `noise`, are drawn at random instead.
    """

    def __init__(
        self, task: Task, network: Network, temperature: float, noise: float = 0.0
    ) -> None:
        super().__init__(task.game)
        assert task.encoding is not None
        self._network, self._layout = network, task.encoding.layout
        self._planes = np.zeros((1, *task.input_shape), np.uint8)
        self._temperature, self._noise = temperature, noise
        self.is_deterministic = not (temperature or noise)

    def _logits(self, state: State) -> np.ndarray:
        """Return a logit for every move of the game, and then the value's."""
        self._planes.fill(0)
        encoders.write_planes(state.record, self._layout, self._planes[0])
        return self._network(self._planes)[0]

    def _sample(self, logits: np.ndarray, stream: Stream) -> int:
        if not self._temperature:
            return int(logits.argmax())
        totals = np.exp((logits.astype(np.float64) - logits.max()) / self._temperature).cumsum()
        drawn = draw_fraction(stream) * totals[-1]
        return int(totals.searchsorted(drawn, "right"))

    def draw(self, state: State, stream: Stream) -> int:
        moves = state.casual_moves()
        return int(moves[self._sample(self._logits(state)[moves], stream)])

    def choose(self, state: State, stream: Stream) -> Decision:
        moves, logits = state.candidate_moves(), self._logits(state)
        priors, value = np.exp(log_softmax(logits[moves])), math.tanh(logits[-1])
        candidates = [
            Candidate(int(moves[index]), prior=float(priors[index]))
            for index in np.argsort(-priors)
        ]
        if self._noise and draw_fraction(stream) < self._noise:
            moves = state.casual_moves()
            return Decision(int(moves[draw_below(stream, len(moves))]), value, candidates)
        return Decision(int(moves[self._sample(logits[moves], stream)]), value, candidates)
