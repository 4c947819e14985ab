"""Serves a search over KataGo's JSON analysis protocol, which KaTrain speaks."""

import itertools
import json
import math
import queue
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TextIO

import msgspec
import numpy as np

from go.game import Go
from go.gtp import analysis
from go.gtp.queries import Query, positions
from go.judging.forecast import Forecaster, in_points
from mcts.compiled.randomness import new_stream
from mcts.contract.game import State
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget, never
from mcts.search.decision import Candidate, Decision
from mcts.search.reading import block_of
from mcts.search.tree import ROOT, Tree
from mcts.support.background import in_background
from mcts.support.errors import InputError

VERSION = "1.12.0"  # of KataGo, whose protocol this is a part of
_WORKERS = 2  # KaTrain keeps one endless query going beside the others
_ILLEGAL = -1.0  # in a policy


@dataclass
class _Job:
    query: Query
    turn: int
    state: State
    is_terminated: threading.Event = field(default_factory=threading.Event)

    @property
    def viewer(self) -> int:
        """The player from whose view it is answered."""
        view = self.query.override_settings.report_analysis_winrates_as
        return self.state.to_move if view == "SIDETOMOVE" else int(view == "WHITE")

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


def _policy(state: State, tree: Tree) -> list[float]:
    policy, block = np.full(state.game.move_count, _ILLEGAL), block_of(tree, ROOT)
    policy[state.legal_moves()] = 0
    policy[tree.move[block]] = tree.prior[block]
    return policy.round(8).tolist()


def _findings(job: _Job, decision: Decision, tree: Tree) -> dict[str, Any]:
    query, text, moves = job.query, job.state.game.move_text, list[dict[str, Any]]()
    for order, each in enumerate(decision.candidates[: analysis.SHOWN_MOVES]):
        moves.append({"move": text(each.move), "order": order, "prior": each.prior})
        moves[-1] |= job.figures(each, each.visits or 1)
        moves[-1]["pv"] = list(map(text, each.line or [each.move]))
        if query.include_moves_ownership:
            moves[-1]["ownership"] = job.owners(each.ownership)
    root = job.figures(decision, int(tree.visits[ROOT]))
    root["currentPlayer"] = "BW"[job.state.to_move]
    found: dict[str, Any] = {"moveInfos": moves, "rootInfo": root}
    if query.include_ownership:
        found["ownership"] = job.owners(decision.ownership)
    return found | ({"policy": _policy(job.state, tree)} if query.include_policy else {})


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
            query = msgspec.convert(fields, Query)
            for turn, state in positions(query).items():
                number, job = next(self._numbers), _Job(query, turn, state)
                self._unanswered[number] = job
                self._waiting.put((-query.priority, number, job))
        except (msgspec.MsgspecError, InputError, RecursionError) as error:
            self._write({**known, "error": str(error)})

    def _act(self, fields: dict[str, Any]) -> dict[str, str]:
        """Carry out an action, and return what its echo adds."""
        action, turns = fields["action"], msgspec.convert(fields.get("turnNumbers"), list | None)
        if action == "query_version":
            return {"version": VERSION, "git_hash": "<omitted>"}
        if action in ("terminate", "terminate_all"):
            self._terminate(
                lambda job: (
                    (action == "terminate_all" or job.query.id == fields.get("terminateId"))
                    and (turns is None or job.turn in turns)
                )
            )
        elif action != "clear_cache":
            raise InputError("the actions are query_version, terminate, terminate_all, clear_cache")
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
                self._answer(job, players[key])
            except InputError as error:
                self._write({"id": job.query.id, "error": str(error)})
            del self._unanswered[number]

    def _answer(self, job: _Job, player: SearchPlayer) -> None:
        query, state, search = job.query, job.state, player.search
        head = {"id": query.id, "turnNumber": job.turn, "isDuringSearch": False}
        if job.is_terminated.is_set():
            return self._write(head | {"noResults": True})

        def tell(decision: Decision, is_during_search: bool = True) -> None:
            shown = in_points(self._forecaster, player, state, decision, analysis.SHOWN_MOVES)
            found = _findings(job, shown, search.tree)
            self._write(head | found | {"isDuringSearch": is_during_search})

        every, overrides = query.report_during_search_every, query.override_settings
        report = analysis.while_searching(search, every, tell) if every else never
        visits = overrides.max_visits or query.max_visits
        simulations, seconds = (visits, None) if visits else player.allowance(state)
        search.forget()
        search.move_to(state, new_stream(self._seed))
        until = job.is_terminated.is_set
        search.spend(
            Budget(simulations, overrides.max_time or seconds, lambda: report() or until())
        )
        return tell(search.decision(analysis.SHOWN_MOVES), is_during_search=False)
