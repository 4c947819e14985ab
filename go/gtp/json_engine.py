"""Serves a search over KataGo's JSON analysis protocol, which KaTrain speaks."""

import itertools
import json
import math
import queue
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TextIO

import msgspec
import numpy as np

from go.game import Go
from go.gtp import analysis
from go.gtp.queries import FieldError, Query, avoided, positions
from go.judging.forecast import Forecaster, in_points
from go.rules.avoiding import Avoided, avoiding
from mcts.compiled.randomness import Stream, new_stream
from mcts.contract.game import State
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget, never
from mcts.search.decision import Candidate, Decision
from mcts.search.driver import Search
from mcts.search.reading import block_of
from mcts.search.tree import ROOT
from mcts.support.errors import InputError
from mcts.support.interrupts import in_background

VERSION = "1.12.0"  # of KataGo, whose protocol this is a part of
_WORKERS = 2  # KaTrain keeps one endless query going beside the others
_ILLEGAL = -1.0  # in a policy


@dataclass
class _Job:
    query: Query
    turn: int
    state: State
    avoided: list[Avoided]
    is_terminated: threading.Event = field(default_factory=threading.Event)

    @property
    def viewer(self) -> int:
        """The player from whose view it is answered."""
        view = self.query.override_settings.report_analysis_winrates_as[0].upper()
        return self.state.to_move if view == "S" else int(view == "W")

    def owners(self, ownership: np.ndarray | None) -> list[float]:
        assert ownership is not None
        return (ownership * (1 - 2 * self.viewer)).round(4).tolist()

    def figures(self, found: Candidate | Decision, visits: int) -> dict[str, Any]:
        assert found.win_rate is not None and found.lead is not None
        rates, lead = [found.win_rate, analysis.lower_bound(found.win_rate, visits)], found.lead
        if self.viewer != self.state.to_move:
            rates, lead = [1 - rate for rate in rates], -lead
        named = dict(zip(("winrate", "lcb"), rates, strict=True))
        return {"visits": visits, **named, "scoreLead": lead, "scoreMean": lead}


def _policy(search: Search, state: State, stream: Stream) -> list[float]:
    """Return the prior of every move, whichever a query avoids."""
    search.forget()
    search.move_to(state, stream)
    search.decision(0)  # gives the root its children
    policy, block = np.full(state.game.move_count, _ILLEGAL), block_of(search.tree, ROOT)
    policy[state.legal_moves()] = 0
    policy[search.tree.move[block]] = search.tree.prior[block]
    return policy.round(8).tolist()


def _findings(job: _Job, decision: Decision, policy: list[float]) -> dict[str, Any]:
    query, text, moves = job.query, job.state.game.move_text, list[dict[str, Any]]()
    longest = query.line_length and 1 + query.line_length
    for order, each in enumerate(decision.candidates[: analysis.SHOWN_MOVES]):
        moves.append({"move": text(each.move), "order": order, "prior": policy[each.move]})
        moves[-1] |= job.figures(each, each.visits or 1)
        moves[-1]["pv"] = list(map(text, each.line[:longest] or [each.move]))
        if query.include_moves_ownership:
            moves[-1]["ownership"] = job.owners(each.ownership)
    root = job.figures(decision, 1 + sum(each.visits or 0 for each in decision.candidates))
    root["currentPlayer"] = "BW"[job.state.to_move]
    found: dict[str, Any] = {"moveInfos": moves, "rootInfo": root}
    if query.include_ownership:
        found["ownership"] = job.owners(decision.ownership)
    return found | ({"policy": policy} if query.include_policy else {})


def _refusal(error: Exception) -> dict[str, str]:
    """Return the reply to a bad query, with the field at fault if that is known."""
    named = re.search(r"(?:at `\$\.|required field `)(\w+)[^`]*`$", str(error))
    field = error.field if isinstance(error, FieldError) else named and named[1]
    return {"error": str(error)} | ({"field": field} if field else {})


class JsonEngine:
    """`make_player` raises InputError for a board that it cannot play on."""

    def __init__(
        self, make_player: Callable[[Go], SearchPlayer], forecaster: Forecaster, seed: int
    ) -> None:
        self._make_player, self._forecaster, self._seed = make_player, forecaster, seed
        self._waiting: queue.PriorityQueue[tuple[float, int, _Job | None]] = queue.PriorityQueue()
        self._unanswered: dict[int, _Job] = {}
        self._numbers, self._lock = itertools.count(), threading.Lock()

    def serve(self, lines: Iterable[str], output: TextIO) -> None:
        """Answer every query that comes before the end of the input."""
        self._output = output
        workers = [in_background(self._work) for _ in range(_WORKERS)]
        try:
            try:
                for line in filter(str.strip, lines):
                    self._take(line)
            finally:
                for _ in workers:
                    self._waiting.put((math.inf, next(self._numbers), None))
            for worker in workers:
                worker.result()
        finally:
            self._terminate(lambda job: True)

    def _write(self, reply: dict[str, Any]) -> None:
        with self._lock:
            self._output.write(json.dumps(reply) + "\n")
            self._output.flush()

    def _take(self, line: str) -> None:
        known: dict[str, Any] = {}
        try:
            fields = msgspec.json.decode(line.lstrip("\ufeff"), type=dict[str, Any])
            known = {"id": fields["id"]} if "id" in fields else {}
            if "action" in fields:
                return self._write(fields | self._act(fields))
            query = msgspec.convert(fields, Query, strict=False)
            for turn, priority, state in positions(query):
                number, job = next(self._numbers), _Job(query, turn, state, avoided(query, state))
                self._unanswered[number] = job
                self._waiting.put((-priority, number, job))
        except (msgspec.MsgspecError, InputError, RecursionError) as error:
            self._write(known | _refusal(error))

    def _act(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Carry out an action, and return what its echo adds."""
        action, turns = fields["action"], msgspec.convert(fields.get("turnNumbers"), list | None)
        if action == "query_version":
            return {"version": VERSION, "git_hash": "<omitted>"}
        if action == "query_models":
            return {"models": [{"name": "alakgo", "usesHumanSLProfile": False}]}
        if action == "terminate" and "terminateId" not in fields:
            raise FieldError("terminateId", "terminate needs the id of a query, as terminateId")
        if action in ("terminate", "terminate_all"):
            self._terminate(
                lambda job: (
                    (action == "terminate_all" or job.query.id == fields.get("terminateId"))
                    and (turns is None or job.turn in turns)
                )
            )
        elif action != "clear_cache":
            known = "query_version, query_models, terminate, terminate_all, clear_cache"
            raise FieldError("action", f"the actions are {known}")
        return {}

    def _terminate(self, is_meant: Callable[[_Job], bool]) -> None:
        for job in filter(is_meant, list(self._unanswered.values())):
            job.is_terminated.set()

    def _work(self) -> None:
        players: dict[tuple[int, str], SearchPlayer] = {}  # only the last board's
        while True:
            _, number, job = self._waiting.get()
            if job is None:
                return
            game = job.state.game
            assert isinstance(game, Go)
            try:
                if (key := (game.size, game.scoring)) not in players:
                    players = {key: self._make_player(game)}
                    players[key].warm_up(game)
                    players[key].lines = analysis.SHOWN_MOVES
                self._answer(job, players[key])
            except InputError as error:
                self._write({"id": job.query.id, "error": str(error)})
            del self._unanswered[number]

    def _answer(self, job: _Job, player: SearchPlayer) -> None:
        query, state, stream = job.query, avoiding(job.state, *job.avoided), new_stream(self._seed)
        head = {"id": query.id, "turnNumber": job.turn, "isDuringSearch": False}
        if job.is_terminated.is_set():
            return self._write(head | {"noResults": True})
        policy = _policy(player.search, job.state, stream)

        def tell(decision: Decision, is_during_search: bool = True) -> None:
            shown = in_points(self._forecaster, player, state, decision, analysis.SHOWN_MOVES)
            self._write(head | _findings(job, shown, policy) | {"isDuringSearch": is_during_search})

        every, overrides = query.report_during_search_every, query.override_settings
        report = analysis.while_searching(player, state, every, tell) if every else never
        visits = overrides.max_visits or query.max_visits  # of which the root's own is one
        simulations, seconds = (max(visits - 1, 1), None) if visits else player.allowance(state)
        until = job.is_terminated.is_set
        budget = Budget(simulations, overrides.max_time or seconds, lambda: report() or until())
        player.new_game()
        return tell(player.think(state, stream, budget), is_during_search=False)
