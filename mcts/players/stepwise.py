"""Players of a `Stepwise` game, made to answer with whole moves."""

from collections.abc import Callable

from mcts.compiled.randomness import Stream
from mcts.contract.game import State
from mcts.contract.stepwise import Stepwise
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget
from mcts.search.decision import Decision


def _whole_move(game: Stepwise, steps: State, decide: Callable[[int], Decision]) -> Decision:
    """Take steps in `steps` to the end of a move. `decide` is told how many are left.

    The candidates are those of the last step: the moves that differ in nothing else.
    """
    while (left := game.steps_left(steps)) > 1:
        choices = steps.legal_moves()
        steps.force(choices[0] if len(choices) == 1 else decide(left).move)
    last = decide(1)
    moves = {each.move: game.move_ending_with(steps, each.move) for each in last.candidates}
    candidates = [
        each._replace(move=moves[each.move], line=(moves[each.move],)) for each in last.candidates
    ]
    move = game.move_ending_with(steps, last.move)
    steps.force(last.move)
    return Decision(move, last.value, candidates)


class StepwisePlayer(Player):
    def __init__(self, game: Stepwise, player: Player) -> None:
        self._game, self._player = game, player
        self.is_deterministic = player.is_deterministic

    def choose(self, state: State, stream: Stream) -> Decision:
        steps = self._game.state_of(state)
        return _whole_move(self._game, steps, lambda _: self._player.choose(steps, stream))


class StepwiseSearchPlayer(SearchPlayer):
    """The steps of a move share its budget, and each goes on in the tree of the one before."""

    lines = 0

    def __init__(self, game: Stepwise, player: SearchPlayer) -> None:
        self._game = game
        super().__init__(player.search, player.is_deterministic)

    def new_game(self) -> None:
        super().new_game()
        self._steps: State = self._game.start()
        self._followed: tuple[bytes, list[int]] = b"", []  # the whole game, so far as `_steps` goes

    def _searched(self, state: State) -> State:
        origin, moves = self._followed
        if origin == state.origin and moves == state.steps[: len(moves)]:
            for move in state.steps[len(moves) :]:
                self._game.make_move(self._steps, move)
        else:
            self._steps = self._game.state_of(state)
        self._followed = state.origin, list(state.steps)
        return self._steps

    def _decide(self, state: State, stream: Stream, budget: Budget) -> Decision:
        steps, decide = self._searched(state).copy(), super()._decide
        decision = _whole_move(
            self._game, steps, lambda left: decide(steps, stream, budget.share(left))
        )
        self._steps, self._followed = steps, (state.origin, [*state.steps, decision.move])
        return decision


def in_whole_moves(game: Stepwise, player: Player) -> Player:
    if isinstance(player, SearchPlayer):
        return StepwiseSearchPlayer(game, player)
    return StepwisePlayer(game, player)
