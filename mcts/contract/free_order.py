"""`split=free`: the search also chooses which part of a move to decide. It has shown no gain.

A step from `choice_count` on names that part. The last one that is left needs no naming.
"""

from mcts.compiled.jit import Array, Record, called
from mcts.compiled.raw_memory import local_like
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.contract.stepwise import Stepwise, decide_part

_WHICH_PART = -1  # in place of the part that is being decided


@called
def legal_moves(state: Record, moves: Array) -> int:
    if state.deciding != _WHICH_PART:
        return verbs.part_choices(state.whole, state.parts, state.deciding, moves)
    ready, count = local_like(state.parts), 0
    for part in range(len(ready)):
        is_open = state.parts[part] == verbs.UNDECIDED
        if is_open and verbs.part_choices(state.whole, state.parts, part, moves):
            ready[count], count = state.choice_count + part, count + 1
    for index in range(count):
        moves[index] = ready[index]
    return count


def play(state: Record, move: int) -> None:
    if state.deciding == _WHICH_PART:
        state.deciding = move - state.choice_count
    elif decide_part(state, move) > 1:
        state.deciding = _WHICH_PART


class FreeOrder(Stepwise):
    order_verbs, first_decision = (legal_moves, play), _WHICH_PART

    def __init__(self, whole: Game) -> None:
        super().__init__(whole)
        self.move_count += self._part_count

    def _steps_of(self, parts: list[int]) -> list[int]:
        named = enumerate(parts[:-1], self.whole.choice_count)
        return [*(step for pair in named for step in pair), parts[-1]]

    def steps_left(self, state: State) -> int:
        parts = super().steps_left(state)
        return 2 * parts - 1 - int(parts > 1 and state.record["deciding"] != _WHICH_PART)
