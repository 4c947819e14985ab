"""How a self-play run measures its networks as it goes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mcts.contract.game import Game
from training.arena import round_robin
from training.arena.referee import Entrant
from training.selfplay.run_log import AGAINST_EARLIER, EVALUATION_GAMES
from training.support.jobs import Threads
from training.support.progress import quiet

GRADED_PLAYER = "az:sims=100"
_EARLIER_GAMES_FACTOR = 2  # a close match needs more games, and these are quick


@dataclass(frozen=True)
class Evaluation:
    """Matches of the bare policy, since a search would take too much of the run's time."""

    game: Game
    opponents: Sequence[Entrant]
    games: int
    entrant: Callable[[str, Path], Entrant]  # from a player's name and its model's folder
    grade: Callable[[Entrant], float] | None  # against perfect play, where that is known

    def _match(
        self, column: str, players: list[Entrant], games: int, seed: int
    ) -> dict[str, float]:
        (pair,) = round_robin.run(
            self.game, players, round_robin.Schedule(games, seed), Threads()
        ).pairs
        return {column: pair["score"], f"distinct {column}": pair["distinct_games"]}

    def __call__(self, model: Path, earlier: Path | None, seed: int) -> dict[str, float]:
        """Return the log's figures for a model, which also meets an `earlier` one of its run."""
        policy = self.entrant("policy", model)
        scores: dict[str, float] = {EVALUATION_GAMES: self.games}
        with quiet():
            for opponent in self.opponents:
                column = f"vs {opponent.full_name or opponent.name}"
                scores |= self._match(column, [policy, opponent], self.games, seed)
            if earlier:
                rivals, games = (
                    [policy, self.entrant("policy", earlier)],
                    _EARLIER_GAMES_FACTOR * self.games,
                )
                scores |= self._match(AGAINST_EARLIER, rivals, games, seed)
            if self.grade:
                scores["grade"] = self.grade(self.entrant(GRADED_PLAYER, model))
        return scores
