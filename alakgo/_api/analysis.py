"""`analyze`."""

from typing import Any

from alakgo._api.arguments import check_seed
from alakgo._games import make_game
from alakgo._players import entrant
from alakgo._report import Report
from alakgo._thoughts import describe
from mcts.errors import InputError
from mcts.randomness import new_stream
from training.referee import Roster


def analyze(
    game: str,
    *positions: str,
    player: str = "mcts",
    to_move: str | None = None,
    seed: int = 0,
    **rules: Any,
) -> Report:
    """What `player` thinks of each position; by default, of the initial one."""
    chosen, found = make_game(game, **rules), []
    states = [(text, chosen.position(text, to_move)) for text in positions or [""]]
    for text, state in states:
        if state.is_over:
            raise InputError(f"the game is over in '{text}'; give a position with a move to make")
    with Roster(chosen, [entrant(chosen, player)]) as roster:
        (thinker,) = roster.samples
        for text, state in states:
            thinker.new_game()
            decision = thinker.choose(state, new_stream(check_seed(seed)))
            found.append({"position": text, "board": repr(state), **describe(state, decision)})
    return Report(kind="analysis", game=chosen.name, player=player, positions=found)
