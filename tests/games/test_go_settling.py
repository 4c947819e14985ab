"""The referee's count of a game that ends with dead stones on the board."""

import pytest
from test_go_judging import FINISHED, position

from alakgo._go.judges import final_margin
from go.judging.settling import Claimant
from go.rules import edits
from mcts.compiled.randomness import new_stream
from mcts.players.player import Player
from mcts.search.decision import Decision
from training.arena.referee import play_game

DEAD = "A7 G5"


class Passer(Player):
    def choose(self, state, stream):
        return Decision(state.game.pass_move)


class Engine(Passer, Claimant):
    def __init__(self, claim, cleans_up=False):
        self.claim, self.cleans_up = claim, cleans_up

    def dead_stones(self, state):
        return None if self.claim is None else set(map(state.game.parse_move, self.claim.split()))

    def agrees_to_clean_up(self):
        return self.cleans_up


@pytest.mark.parametrize(
    ("players", "margin", "is_resumed"),
    [
        ((Passer(), Passer()), -0.5, False),
        ((Engine(""), Passer()), -0.5, False),
        ((Engine(DEAD, True), Passer()), -9.5, False),
        ((Passer(), Engine(None)), -9.5, False),
        ((Engine("A7"), Engine("A7")), 23.5, False),  # the players' agreement stands
        ((Engine("A7"), Passer()), -9.5, False),
        ((Engine("A7", True), Engine(DEAD)), -9.5, False),
        ((Engine("A7", True), Passer()), -0.5, True),
        ((Engine("", True), Engine(DEAD, True)), -0.5, True),
    ],
)
def test_dead_stones_are_settled_as_on_a_server(players, margin, is_resumed):
    state = position(FINISHED, komi=0.5)
    log = play_game(state, players, ("a", "b"), new_stream(0), final_margin)
    assert (log.margin, log.result) == (margin, 1 if margin > 0 else -1)
    assert log.steps.count(edits.RESUME) == is_resumed
    assert state.game.after_steps(log.steps).is_over


def test_a_game_by_territory_is_never_resumed():
    state, players = position(FINISHED, scoring="territory", komi=0.5), [Engine("", True), Passer()]
    assert play_game(state, players, ("a", "b"), new_stream(0), final_margin).margin == -9.5
