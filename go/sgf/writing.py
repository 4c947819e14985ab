"""Writes games as SGF, in the plainest form that other programs read."""

import string
from collections.abc import Mapping, Sequence

from sgfmill import sgf_grammar

from go.game import Go
from go.rules import edits
from go.sgf.parsing import Node
from go.sgf.record import RULE_NAMES, RULES_PROPERTY

_SET_UP_NAMES = "AE", "AB", "AW"  # by colour
_ENDINGS = {"resignation": "R", "time": "T", "forfeit": "F"}


def result_text(result: int | None, margin: float | None, ending: str = "") -> str:
    """Return a result as SGF writes it: `B+3.5`, `W+R`, `0` or `?`."""
    if not result:
        return "0" if result == 0 else "Void" if ending == "void" else "?"
    how = _ENDINGS.get(ending.partition(":")[0], f"{abs(margin):g}" if margin else "")
    return f"{'B' if result > 0 else 'W'}+{how}"


def text_value(text: str) -> list[bytes]:
    return [sgf_grammar.escape_text(text.encode(errors="replace"))]


def point_value(move: int, size: int) -> bytes:
    row, column = divmod(move, size)
    letters = string.ascii_lowercase
    return b"" if move == size * size else (letters[column] + letters[row]).encode()


def _nodes(game: Go, steps: Sequence[int], comments: Mapping[int, str]) -> list[Node]:
    """Return the root, with the first set-up stones, and a node for each move or later set-up."""
    state, nodes = game.start(), [Node()]
    stones = dict.fromkeys(game.handicap_moves, 1)

    def finish_set_up() -> None:
        if stones and len(nodes) > 1:
            nodes.append({})
        for move, colour in stones.items():
            nodes[-1].setdefault(_SET_UP_NAMES[colour], []).append(point_value(move, game.size))
        stones.clear()

    ply, expected = 0, 0
    for step in steps:
        if step >= 0:
            finish_set_up()
            nodes.append({"BW"[state.to_move]: [point_value(step, game.size)]})
            if ply in comments:
                nodes[-1]["C"] = text_value(comments[ply])
            ply, expected = ply + 1, 1 - state.to_move
        elif edits.is_set_up(step):
            stones.update([edits.read_set_up(step)])
        state.force(step)
    finish_set_up()
    if state.to_move != expected or (not ply and nodes[0]):
        nodes += [{}] if "B" in nodes[-1] or "W" in nodes[-1] else []
        nodes[-1]["PL"] = text_value("BW"[state.to_move])
    return nodes


def _rule_set(game: Go, has_handicap: bool) -> str:
    """Return the name of the nearest rules that other programs know, and that count alike."""
    if game.scoring != "area":
        return "Japanese" if game.scoring == "territory" else "Captures"
    if game.compensation == "n-1":
        return "AGA"
    if game.compensation == "n" and (has_handicap or not game.suicide):
        return "Chinese"
    return "NZ" if game.repetition == "situational" else "Tromp-Taylor"


def komi_fact(komi: float | None) -> Node:
    return {} if komi is None else {"KM": text_value(f"{komi:.6f}".rstrip("0").rstrip("."))}


def rule_values(game: Go) -> list[bytes]:
    """Return all of a game's rules, as the values of our own property."""
    return [f"{name}:{getattr(game, name)}".lower().encode() for name in RULE_NAMES]


def rule_facts(game: Go, has_handicap: bool) -> Node:
    """Return `RU`, and our own property with each rule that is not the default."""
    usual = rule_values(Go(game.size))
    unusual = [value for value in rule_values(game) if value not in usual]
    name = text_value(_rule_set(game, has_handicap))
    return {"RU": name} | ({RULES_PROPERTY: unusual} if unusual else {})


def write_game(
    game: Go,
    steps: Sequence[int],
    players: Sequence[str],
    result: str,
    komi: float | None,
    comments: Mapping[int, str],
    knows_rules: bool = True,
    more: Mapping[str, str | None] | None = None,
) -> bytes:
    """Return a game as SGF, without what is unknown. `comments` are by ply; `more`, properties."""
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = _nodes(game, steps, comments)
    handicap = game.handicap + list(steps).count(edits.HANDICAP_POINT)
    facts = {"FF": "4", "GM": "1", "CA": "UTF-8", "AP": "alakgo:1", "SZ": str(game.size)}
    facts |= {
        "HA": str(handicap or ""),
        "PB": players[0],
        "PW": players[1],
        "RE": result.strip("?"),
    }
    root = tree.sequence[0]
    root.update(
        {name: text_value(value) for name, value in {**facts, **(more or {})}.items() if value}
    )
    root.update(komi_fact(komi) | (rule_facts(game, handicap > 0) if knows_rules else {}))
    return sgf_grammar.serialise_game_tree(tree)
