"""Writes games as SGF, in the plainest form that other programs read."""

import string
from collections.abc import Mapping, Sequence

from sgfmill import sgf_grammar

from go.game import Go
from go.rules import edits
from go.sgf.parsing import Node
from go.sgf.record import RULES_PROPERTY

_SET_UP_NAMES = "AE", "AB", "AW"  # by colour
_ENDINGS = {"resignation": "R", "time": "T", "forfeit": "F"}


def result_text(result: int | None, margin: float | None, ending: str = "") -> str:
    """`B+3.5`, `W+R`, `0` or `?`."""
    if not result:
        return "?" if result is None else "0"
    how = _ENDINGS.get(ending.partition(":")[0], f"{abs(margin):g}" if margin else "")
    return f"{'B' if result > 0 else 'W'}+{how}"


def _text(text: str) -> list[bytes]:
    return [sgf_grammar.escape_text(text.encode(errors="replace"))]


def _point(move: int, size: int) -> bytes:
    row, column = divmod(move, size)
    letters = string.ascii_lowercase
    return b"" if move == size * size else (letters[column] + letters[row]).encode()


def _nodes(game: Go, steps: Sequence[int], comments: Mapping[int, str]) -> list[Node]:
    """The root, with the first set-up stones, and then a node for each move or later set-up."""
    state, nodes = game.start(), [Node()]
    stones = dict.fromkeys(game.handicap_moves, 1)

    def finish_set_up() -> None:
        if stones and len(nodes) > 1:
            nodes.append({})
        for move, colour in stones.items():
            nodes[-1].setdefault(_SET_UP_NAMES[colour], []).append(_point(move, game.size))
        stones.clear()

    ply, expected = 0, 0
    for step in steps:
        if step >= 0:
            finish_set_up()
            nodes.append({"BW"[state.to_move]: [_point(step, game.size)]})
            if ply in comments:
                nodes[-1]["C"] = _text(comments[ply])
            ply, expected = ply + 1, 1 - state.to_move
        elif edits.is_set_up(step):
            stones.update([edits.read_set_up(step)])
        state.force(step)
    finish_set_up()
    if state.to_move != expected or (not ply and nodes[0]):
        nodes += [{}] if "B" in nodes[-1] or "W" in nodes[-1] else []
        nodes[-1]["PL"] = _text("BW"[state.to_move])
    return nodes


def write_game(
    game: Go,
    steps: Sequence[int],
    players: Sequence[str],
    result: str,
    komi: float | None,
    comments: Mapping[int, str],
) -> bytes:
    """`comments` are by ply. What is unknown is left out."""
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = _nodes(game, steps, comments)
    handicap = game.handicap + list(steps).count(edits.HANDICAP_POINT)
    facts = {"FF": "4", "GM": "1", "CA": "UTF-8", "AP": "alakgo:1", "SZ": str(game.size)}
    facts |= {"KM": "" if komi is None else f"{komi:.6f}".rstrip("0").rstrip(".")}
    facts |= {
        "HA": str(handicap or ""),
        "PB": players[0],
        "PW": players[1],
        "RE": result.strip("?"),
    }
    root = tree.sequence[0]
    root.update({name: _text(value) for name, value in facts.items() if value})
    usual = Go(game.size).rules
    unusual = [
        name for name in ("scoring", "repetition", "suicide") if game.rules[name] != usual[name]
    ]
    if unusual:
        root[RULES_PROPERTY] = [f"{name}:{game.rules[name]}".lower().encode() for name in unusual]
    return sgf_grammar.serialise_game_tree(tree)
