"""Adds the moves that were played on from a record to that record."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sgfmill import sgf_grammar

from go.game import Go
from go.sgf import parsing
from go.sgf.editing import Draft, property_text
from go.sgf.originals import Original
from go.sgf.parsing import Node
from go.sgf.record import RULES_PROPERTY, GameRecord, read_record
from go.sgf.replay import game_of, state_of
from go.sgf.writing import komi_fact, point_value, rule_facts, rule_values, text_value
from mcts.contract.game import State
from mcts.support.errors import InputError

IN_UTF_8: Node = {"CA": [b"UTF-8"]}


class Played(NamedTuple):
    """A game that began as a record, perhaps with some of its moves taken back."""

    steps: Sequence[int]
    result: str  # as `RE` has it, or empty if the game is unfinished
    comments: Mapping[int, str]  # by ply


def move_nodes(state: State, moves: Sequence[int], comments: Mapping[int, str]) -> bytes:
    """Play `moves` in `state`, and return them as SGF. `comments` are by ply."""
    assert isinstance(state.game, Go)
    pieces = []
    for ply, move in enumerate(moves, len(state.moves)):
        pieces.append(
            b";" + property_text("BW"[state.to_move], [point_value(move, state.game.size)])
        )
        if ply in comments:
            pieces.append(property_text("C", text_value(comments[ply])))
        state.force(move)
    return sgf_grammar.block_format(pieces)


def _read(draft: Draft) -> GameRecord:
    return read_record(parsing.main_line(draft.result()))


class Continuation:
    """`resumed` is the end of the original's main line, under the rules that play goes on by."""

    def __init__(self, original: Original, resumed: State) -> None:
        assert isinstance(resumed.game, Go)
        self.original, self._game, self._resumed = original, resumed.game, resumed.copy()

    def _changed_rules(self) -> Node:
        game, own = self._game, game_of(self.original.record)
        facts = komi_fact(game.komi) if game.komi != own.komi else {}
        if (stated := rule_values(game)) != rule_values(own):
            facts |= rule_facts(game, self.original.record.handicap > 0) | {RULES_PROPERTY: stated}
        return facts

    def check_rewritable(self) -> None:
        self.original.check_rewritable()
        draft = self.original.draft()
        if any(any(draft.fact(name)) for name in self._changed_rules().keys() - {"RU"}):
            raise self.original.refusal("it states another komi or other rules than those given")

    def _add_moves(self, draft: Draft, shared: int, nodes: bytes, leads: bool) -> None:
        """Add moves to a draft, after the `shared` steps that it has in common with the game."""
        recorded = self._resumed.steps
        if shared == len(recorded):
            return draft.extend(nodes)
        ply = sum(step >= 0 for step in recorded[:shared])
        index = draft.node_of_ply[ply] if recorded[shared] >= 0 else draft.node_of_ply[ply - 1] + 1
        if not index:
            raise InputError("the root has no variations beside it")
        return draft.fork(index, nodes, leads)

    def _check_fit(self, played: Played, shared: int, nodes: bytes) -> None:
        """Refuse a variation that would begin in the root, or in the middle of a node."""
        meant, trial = self._game.after_steps(played.steps), self.original.draft()
        try:
            self._add_moves(trial, shared, nodes, leads=True)
            found = state_of(_read(trial))
            if found.moves == meant.moves and repr(found) == repr(meant):
                return
        except (InputError, IndexError):
            pass
        raise self.original.refusal("the new moves branch off in the middle of a node")

    def source(self, played: Played, is_copy: bool) -> bytes:
        """Return the record with what was played, which in a copy is always the main line.

        In the original itself a stated result stays, and so does the line that led to it.
        """
        draft, recorded, steps = self.original.draft(), self._resumed.steps, list(played.steps)
        pairs = enumerate(zip(recorded, steps, strict=False))
        shared = next(
            (at for at, (old, new) in pairs if old != new), min(len(recorded), len(steps))
        )
        nodes = move_nodes(self._game.after_steps(steps[:shared]), steps[shared:], played.comments)
        stated = parsing.text_of(b"".join(draft.fact("RE")[:1])).strip("?")
        leads, is_forked = is_copy or not stated, shared < len(recorded)
        result = played.result if nodes or not (is_forked or self._resumed.is_over) else ""

        facts = self._changed_rules() if nodes or result or is_copy else {}
        if not is_copy and draft.fact("RU"):
            facts.pop("RU", None)
        if leads and (result or (stated and nodes and is_forked)):
            facts["RE"] = text_value(result or "?")
            if stated:
                draft.comment(0, f"Result of the original game: {stated}")
        elif result and nodes:
            nodes += b";" + property_text("C", text_value(f"Result of this line: {result}"))
        draft.set_facts(facts | IN_UTF_8 if is_copy else facts)
        if nodes:
            self._check_fit(played, shared, nodes)
            self._add_moves(draft, shared, nodes, leads)
        return draft.result()
