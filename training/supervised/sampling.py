"""Games that a network plays by its policy, and labels with the same one evaluation a position."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mcts.compiled.randomness import new_stream, numpy_generator
from mcts.contract import verbs
from mcts.contract.game import State
from mcts.support import interrupts
from training.arena.referee import RESIGNATION, Entrant, GameLog
from training.data import encoders, generator, shards
from training.data.shards import Shard
from training.models.tasks.prior import OUTCOME
from training.models.tasks.task import softmax
from training.supervised.labelling import ByNetwork, label_columns

_SURELY_OWNED = np.arctanh(0.8)  # as a logit
# A close game teaches most. So only a share are played out, and in the rest a sure loser soon
# resigns: at each move with this chance.
_PLAYED_OUT, _SURE_WIN, _RESIGNING = 0.2, 0.98, 0.1


@dataclass
class Sampler:
    """Plays a task's games in step, so that a large network's weights serve several at once."""

    labeller: ByNetwork
    entrant: Entrant
    temperature: float
    noise: float  # the share of the moves that are drawn at random
    counts_last_board: bool

    def _move(
        self, state: State, logits: np.ndarray, is_random: bool, random: np.random.Generator
    ) -> int:
        """Draw one of the moves whose logits are finite, by adding Gumbel noise."""
        if is_random or random.random() < self.noise:
            return int(random.choice(state.casual_moves()))
        return int(np.argmax(logits + self.temperature * random.gumbel(size=len(logits))))

    def _policies(self, states: np.ndarray, logits: dict[str, np.ndarray]) -> np.ndarray:
        """Rule out all but a search's moves, and a pass that would let dead stones count."""
        game = self.labeller.model.task.game
        is_open = encoders.legal_masks(game, states, verbs.CANDIDATE)
        if self.counts_last_board and "ownership" in logits and game.pass_move is not None:
            is_dead = (encoders.boards(game, states) < 0) & (logits["ownership"] > _SURELY_OWNED)
            is_open[:, game.pass_move] &= ~is_dead.any(axis=1) | (is_open.sum(axis=1) == 1)
        return np.where(is_open, logits["policy"], -np.inf)

    def _log(self, state: State) -> GameLog:
        count, names = self.entrant.final_margin, (self.entrant.name,) * 2
        if not state.is_over:
            return GameLog(state.steps, 1 if state.to_move else -1, RESIGNATION, names)
        margin = count(state, ()) if count else state.margin
        result = int(np.sign(margin)) if count and margin is not None else state.result or 0
        ending = state.game.ending(len(state.moves), result)
        return GameLog(state.steps, result, ending, names, margin)

    def __call__(self, plan: generator.Plan, numbers: range) -> Shard:
        game, tables, owners = self.labeller.model.task.game, list[pa.Table](), list[int]()
        randoms = [numpy_generator(new_stream(plan.seed, number)) for number in numbers]
        states = [plan.start(game, each) if plan.start else game.start() for each in randoms]
        may_resign = [each.random() >= _PLAYED_OUT for each in randoms]
        going = [place for place, state in enumerate(states) if not state.is_over]
        while going:
            interrupts.check()
            records = encoders.records_of([states[place] for place in going])
            logits = self.labeller.logits(self.labeller.planes(records))
            is_opening = len(tables) < (plan.openings or 0)
            wins = softmax(logits.get(OUTCOME.name, np.zeros((len(going), OUTCOME.size))))[:, 0]
            tables.append(label_columns(game, encoders.legal_masks(game, records), logits))
            owners += going
            for place, policy, win in zip(
                going[:], self._policies(records, logits), wins, strict=True
            ):
                state, random, mover = states[place], randoms[place], states[place].to_move
                state.force(self._move(state, policy, is_opening, random))
                is_lost = may_resign[place] and win > _SURE_WIN and state.to_move != mover
                if state.is_over or (is_lost and random.random() < _RESIGNING):
                    going.remove(place)
        logs, komi = list(map(self._log, states)), [each.game.rules.get("komi") for each in states]
        games = shards.logged_games(game, numbers, logs, source=generator.GENERATED, komi=komi)
        labels = pa.concat_tables(tables).take(np.argsort(owners, kind="stable"))
        return Shard(games, shards.with_columns(shards.rows_table(game, games), labels))

    @property
    def playing(self) -> generator.Playing:
        return generator.Playing(self, not (self.temperature or self.noise), True, is_labelled=True)
