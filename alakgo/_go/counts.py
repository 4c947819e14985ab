"""The rules and the count of a game of Go, in words."""

from alakgo._results.positions import lead_words
from go.game import handicap_points
from go.judging.counting import Count
from mcts.contract.game import State

_REPETITIONS = {
    "positional": "positional superko",
    "situational": "situational superko",
    "simple": "simple ko",
}
_SCORINGS = {
    "area": "area scoring (Chinese)",
    "territory": "territory scoring (Japanese)",
    "captures": "the most captures win",
}


def rules_words(state: State) -> str:
    rules, handicap = state.game.rules, int(state.record["handicap"])
    parts = [f"{rules['size']}x{rules['size']}", f"komi {rules['komi']:g}"]
    if handicap:
        points = handicap_points(state)
        paid = "a point each" if points == handicap else f"{points} point{'s' * (points != 1)}"
        paid = f" ({paid} to white)" * (rules["scoring"] == "area")
        parts.append(f"{handicap} handicap stones{paid}")
    parts += [_SCORINGS[rules["scoring"]], _REPETITIONS[rules["repetition"]]]
    return ", ".join([*parts, "suicide allowed" if rules["suicide"] else "no suicide"]) + "."


def count_words(state: State, counted: Count | None) -> str:
    """Return a count in words; without one, that of the board as it stands."""
    game = state.game
    if counted is None:
        return f"As the board stands, {lead_words(game.player_names, state.margin or 0)}."
    dead = " ".join(map(game.move_text, sorted(counted.dead))) or "none"
    black, white = counted.points
    return (
        f"Dead stones: {dead}. Black has {black} points, and white {white} and komi "
        f"{game.rules['komi']:g}."
    )
