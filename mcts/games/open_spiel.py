"""OpenSpiel's games, through the contract for games in Python."""

from typing import Any

import numpy as np

from mcts.contract.game import State
from mcts.contract.python_game import MOST_PLIES, PythonGame
from mcts.support.errors import InputError, check_choice

_SAMPLED_GAMES = 5


def _load(name: str) -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InputError(
            f"'openspiel:{name}' needs OpenSpiel; run pip install 'alakgo[openspiel]'"
        ) from None
    check_choice("OpenSpiel game", name.partition("(")[0], pyspiel.registered_names())
    try:
        spiel = pyspiel.load_game(name)
    except pyspiel.SpielError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"OpenSpiel cannot load '{name}': {reason}") from None
    kind, kinds = spiel.get_type(), pyspiel.GameType
    needs = {
        "two players": spiel.num_players() == 2,
        "turns": kind.dynamics == kinds.Dynamics.SEQUENTIAL,
        "no chance": kind.chance_mode == kinds.ChanceMode.DETERMINISTIC,
        "perfect information": kind.information == kinds.Information.PERFECT_INFORMATION,
        "a zero sum": kind.utility == kinds.Utility.ZERO_SUM,
        "an observation tensor": kind.provides_observation_tensor,
    }
    if lacking := [need for need, is_met in needs.items() if not is_met]:
        raise InputError(f"'openspiel:{name}' will not do; give a game with {', '.join(lacking)}")
    return spiel


class OpenSpiel(PythonGame):
    """Moves are OpenSpiel's action numbers, and the board is its observation tensor in one row."""

    player_names = ("first", "second")

    def __init__(self, name: str) -> None:
        self._spiel = spiel = _load(name)
        self.name, self.board_shape = f"openspiel:{name}", (spiel.observation_tensor_size(),)
        self.move_count = self.most_legal_moves = spiel.num_distinct_actions()
        self.max_plies = min(spiel.max_game_length(), MOST_PLIES)
        widths, generator = [], np.random.default_rng(0)
        for _ in range(_SAMPLED_GAMES):
            position = spiel.new_initial_state()
            while not position.is_terminal() and position.move_number() < self.max_plies:
                widths.append(len(moves := position.legal_actions()))
                position.apply_action(generator.choice(moves))
        self.typical_legal_moves = round(np.mean(widths))
        self.typical_plies = len(widths) // _SAMPLED_GAMES

    def initial_position(self) -> Any:
        return self._spiel.new_initial_state()

    def legal_moves(self, position: Any) -> list[int]:
        return position.legal_actions()

    def after(self, position: Any, move: int) -> Any:
        return position.child(move)

    def to_move(self, position: Any) -> int:
        return position.current_player()

    def result(self, position: Any) -> int | None:
        return int(np.sign(position.player_return(0))) if position.is_terminal() else None

    def board(self, position: Any) -> np.ndarray:
        """The sign says who is to move, which many of the tensors do not."""
        player = max(position.current_player(), 0)
        return (np.array(position.observation_tensor(player)) > 0.5) * (1 - 2 * player)

    def move_text(self, move: int) -> str:
        return str(move)

    def render(self, state: State) -> str:
        position = self.position_in(state)
        names = [f"{move}={position.action_to_string(move)}" for move in state.legal_moves()]
        return f"{str(position).rstrip()}\n{'  '.join(names)}".rstrip()
