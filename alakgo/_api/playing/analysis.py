"""`analyze`."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from alakgo import _records as records
from alakgo._api.arguments import PathLike, check_new_file, check_seed, path_of
from alakgo._api.playing.review import annotations, review
from alakgo._api.problems import Problems
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from alakgo._thoughts import describe
from go.sgf.decoding import check_encoding
from go.sgf.originals import Original
from go.sgf.writing import result_text, write_game
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Resigned
from mcts.search.decision import Decision
from mcts.support.errors import InputError, check_whole
from mcts.support.files import write_bytes
from training.arena.played_game import PlayedGame, every_position
from training.arena.referee import Roster, jobs_for
from training.support.jobs import ordered_map
from training.support.progress import progress


def open_position(
    game: Game,
    text: str | State,
    to_move: str | None,
    move: int | None,
    rules: dict[str, Any],
    encoding: str | None = None,
) -> tuple[Original | None, State]:
    if isinstance(text, State):
        if text.game.name != game.name:
            raise InputError(f"that is a position of {text.game.name}, not of {game.name}")
        states = every_position(text)
        return None, states[-1 if move is None else check_whole("--move", move, 0, len(states) - 1)]
    if game.name == "go" and records.is_file_name(text) and to_move is None:
        return records.open_record(path_of(text), move, rules, encoding)
    state = game.position(text, to_move)
    if move is not None:
        state = state.rewound(check_whole("--move", move, 0, len(state.steps)))
    return None, state


def _ask(
    states: Sequence[State], player: Spec, seed: int, jobs: int | None, timeout: float
) -> list[Decision]:
    """The player's decision in each of some positions of one game, each from a fresh start."""
    game = states[0].game
    entrants = [entrant(game, player, timeout)]
    jobs = jobs_for(entrants, jobs)
    with Roster(game, entrants) as roster:

        def think(index: int) -> Decision:
            with roster.borrow(0) as thinker:
                thinker.new_game()
                try:
                    return thinker.choose(states[index], new_stream(seed, index))
                except (Forfeit, Resigned) as stop:
                    reason = str(stop) or "it resigns"
                    raise InputError(
                        f"'{player.label}' gives no move ({reason}); try another player"
                    ) from None
                finally:
                    advance(1)

        with (
            progress("positions", len(states)) as advance,
            closing(ordered_map(think, range(len(states)), jobs)) as decisions,
        ):
            return list(decisions)


def _as_given(position: PathLike | State | PlayedGame) -> str | State:
    if isinstance(position, PlayedGame):
        return position.position()
    return position if isinstance(position, State) else str(position)


def _moves_of(state: State) -> str:
    return ",".join(map(state.game.move_text, state.moves))


def analyze(
    game: str,
    *positions: PathLike | State | PlayedGame,
    player: str | Spec = "mcts",
    to_move: str | None = None,
    move: int | None = None,
    encoding: str | None = None,
    all_moves: bool = False,
    mistakes: int = 5,
    output: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    **rules: Any,
) -> Report:
    """What `player` thinks of each position; by default, of the initial one.

    With `all_moves`, or an `output` for an annotated SGF file, it goes through one whole game.
    `encoding` is that of the SGF files, where it would be misjudged.
    """
    chosen, spec = make_game(game, **rules), parse(player)
    texts = [_as_given(each) for each in positions] or [""]
    check_encoding(encoding)
    asking = spec, check_seed(seed), jobs, move_timeout
    report = Report(kind="analysis", game=game, player=spec.label)
    if not all_moves and output is None:
        problems, found = Problems(), []
        for given in texts:
            text = given if isinstance(given, str) else _moves_of(given)
            try:
                record, state = open_position(chosen, given, to_move, move, rules, encoding)
                state = records.reopened(state) if record else state
                if state.is_over:
                    raise InputError(
                        f"the game is over in '{text}'; give a position with a move to make"
                    )
            except InputError as error:
                problems.add(text, str(error))
                continue
            (decision,) = _ask([state], *asking)
            problems.release()
            found.append({"position": text, "board": repr(state), **describe(state, decision)})
        return Report(report, positions=found or problems.refuse(), **problems.summary())

    if len(texts) > 1:
        raise InputError(f"a whole game is analysed one at a time, not {len(texts)}; give one")
    check_whole("--mistakes", mistakes, 0, 1000)
    file = None if output is None else check_new_file(path_of(output), overwrite)
    record, end = open_position(chosen, texts[0], to_move, move, rules, encoding)
    go = records.as_go(end.game, "an annotated record") if file else None
    if file and record and record.is_at(file):
        record.check_rewritable()
    states = every_position(end)
    if record:  # its players may have passed with dead stones on the board, so ask about the end
        states[-1] = records.reopened(end)
    decisions = _ask([state for state in states if not state.is_over], *asking)
    report.update(review(states, decisions, mistakes, spec.label), kind="review")
    if file and record:
        records.save_annotated(record, annotations(report), file)
    elif file and go:
        result = result_text(end.result, end.margin)
        write_bytes(file, write_game(go, end.steps, ("", ""), result, go.komi, annotations(report)))
    return report
