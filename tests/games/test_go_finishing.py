"""The last moves that `final_score` makes."""

import pytest

from alakgo._go.gtp import finished
from alakgo._go.judges import final_count, shipped_forecast
from go.board.layout import BLACK, WHITE
from go.game import Go
from go.judging.finishing import with_last_moves
from go.rules import edits
from mcts.players.player import Player
from mcts.search.decision import Decision

WITH_DAME = (
    ".X.XO.O.. ...XO.O.. .X.XO.OO. ...X.O... .X.XOO.O. ...X.O... .X.XOO.O. ...X.O... ...XO..O."
)


def drawn(scoring):
    marks = enumerate(WITH_DAME.replace(" ", ""))
    steps = [edits.set_up_step(at, BLACK if m == "X" else WHITE) for at, m in marks if m != "."]
    return Go(9, komi=6.5, scoring=scoring).after_steps(steps)


@pytest.mark.parametrize(("scoring", "dame"), [("territory", 0), ("area", 3)])
def test_dame_are_filled_where_that_can_cost_territory(scoring, dame):
    state = drawn(scoring)
    end = finished(state)
    assert (len(final_count(state).dame), len(final_count(end).dame)) == (3, dame)
    assert end.record["komi"] == 6.5 and not state.moves


def test_moves_that_upset_the_count_are_taken_back():
    class FillsBlacksEyes(Player):
        def choose(self, state, stream):
            own = [move for move in state.legal_moves() if move % 9 < 3 and not state.to_move]
            return Decision(int(own[0]) if own else state.game.pass_move)

    state = drawn("territory")
    assert not with_last_moves(shipped_forecast, lambda game: FillsBlacksEyes(), state).moves
