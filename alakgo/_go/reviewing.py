"""The SGF records that `analyze` is given, and their reviews as annotated SGF."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from pathlib import Path, PurePosixPath

from alakgo._analysis.review import Reviewed
from alakgo._analysis.sources import Given, Opening, Source, Sources
from alakgo._arguments import path_of
from alakgo._go.counts import rules_words
from alakgo._go.records import as_go, is_file_name, open_record
from alakgo._results.positions import Review, cost, lead_words
from go.sgf.archives import files_under
from go.sgf.continuing import IN_UTF_8, move_nodes
from go.sgf.decoding import check_encoding
from go.sgf.editing import Draft
from go.sgf.originals import Original
from go.sgf.parsing import text_of
from go.sgf.sources import Found, read_games
from go.sgf.writing import result_text, write_game
from mcts.contract.game import Game, State
from mcts.support.errors import InputError
from mcts.support.files import readable, write_bytes
from training.support.locks import real

_FACTS = {"BR": "Black's rank", "WR": "White's rank", "RE": "Result", "KM": "Komi"}
_FACTS |= {"HA": "Handicap", "DT": "Date", "EV": "Event", "GC": "Note"}


class _Record(Source):
    """A game of a file. `home` is the place of that file in a folder of reviews."""

    is_record = True

    def __init__(self, original: Original, place: Path = Path(), home: Path = Path()) -> None:
        super().__init__(original.name, place)
        self.original, self.players, self._home = original, original.record.players, home

    def position(self, opening: Opening) -> State:
        return open_record(self.original, opening.move, opening.rules)

    def notes(self, end: State) -> tuple[dict[str, str], dict[int, str]]:
        draft = self.original.draft()
        facts = {name: " ".join(map(text_of, draft.fact(key))) for key, name in _FACTS.items()}
        facts["Reviewed with"] = rules_words(end).removesuffix(".")
        return {name: fact for name, fact in facts.items() if fact}, draft.comments()

    def is_at(self, path: Path) -> bool:
        return self.original.is_at(path)

    def record_in(self, folder: Path) -> Path:
        is_there = self._home.suffix.lower() == ".sgf" and self.is_at(folder / self._home)
        return folder / self._home if is_there else super().record_in(folder)


def _identities(path: Path) -> set[object]:
    """Return what another name of a file shares with this one, also after it is written anew."""
    return {real(path), *([(path.stat().st_dev, path.stat().st_ino)] if path.exists() else [])}


def _files_of(game: Game, given: Given, output: Path | None) -> list[tuple[Path, Path]] | None:
    """Return the files that `given` names, each with its place in `output`; or None for moves.

    What an output folder inside the given one holds are reviews, and no games.
    """
    if not isinstance(given, str) or not given:
        return None
    try:
        game.position(given)
    except InputError:
        are_moves = False
    else:
        are_moves = True
    if are_moves and not Path(given[:255]).is_dir():
        return None
    if not (path := path_of(given)).is_dir():
        return [(path, Path(path.name))] if is_file_name(given) else None
    files = [file for file, is_read in files_under(path) if is_read]
    if output and real(output) != real(path) and real(output).is_relative_to(real(path)):
        files = [file for file in files if not real(file).is_relative_to(real(output))]
    if not (files or are_moves):
        raise InputError(f"there is no .sgf file in '{given}'; name a folder of records")
    return [(file, file.relative_to(path)) for file in files] or None


def _place(found: Found, file: Path, home: Path) -> Path:
    """Return where a review goes. An archive becomes a folder, which no name in it can leave."""
    member = PurePosixPath(found.file.removeprefix(readable(str(file))).replace("\\", "/"))
    parts = [part.replace(":", "_") for part in member.parts if part.strip("./")]
    place = Path(home.with_suffix(""), *parts).with_suffix("") if parts else home.with_suffix("")
    return place / f"game-{found.game}" if found.game else place


def _comments(review: Review) -> dict[int, str]:
    """Return a comment for each ply of the colour that is reviewed."""
    worst, comments = {each.number for each in review.mistakes}, dict[int, str]()
    for each in review.positions:
        lines = [f"One of the largest mistakes: it loses {cost(each)}."] * (each.number in worst)
        lines += [f"Judged by {review.judge}."] * (each.number in worst)
        lines += [f"{review.finding}."] * (not worst and not comments)
        rates = f"{each.win_rate_before:.1%} before, {each.win_rate_after:.1%} after"
        lines.append(f"Win rate of {review.first_player}: {rates}.")
        if each.lead_after is not None:
            lines.append(f"Now {lead_words(list(review.players), each.lead_after)}.")
        if review.colour in (None, each.to_move):
            comments[each.number - 1] = "\n".join([*lines, f"In the engine's view, {each}"])
    return comments


def _annotate(draft: Draft, reviewed: Reviewed) -> None:
    """Add comments and variations; later ones first, since those that end alike close in order."""
    by_node, plies_in = defaultdict(list), Counter(draft.node_of_ply)
    for ply, comment in _comments(reviewed.review).items():
        by_node[draft.node_of_ply[ply]].append(comment)
    for node, paragraphs in by_node.items():
        draft.comment(node, "\n\n".join(paragraphs))
    for mistake in sorted(reviewed.review.mistakes, key=lambda each: -each.number):
        ply, line = mistake.number - 1, reviewed.better_line(mistake)
        words = f"Better than {mistake.played} at move {ply + 1}, by {cost(mistake)}."
        nodes = move_nodes(line[0].copy(), line[-1].moves[ply:], {ply: words})
        if plies_in[node := draft.node_of_ply[ply]] == 1 and draft.lacks_variation(node, nodes):
            draft.fork(node, nodes, leads=False)


class GoSources(Sources):
    """Lists every game of every file, folder and archive too."""

    can_annotate = True

    def __init__(self, givens: Sequence[Given], opening: Opening, output: Path | None) -> None:
        check_encoding(opening.encoding)
        self._inputs: set[object] = set()
        super().__init__(givens, opening, output)

    @staticmethod
    def single(text: str, opening: Opening) -> Source:
        is_record = is_file_name(text) and not opening.to_move
        return _Record(Original(path_of(text), opening.encoding)) if is_record else Source(text)

    def _records(self, given: Given, opening: Opening, output: Path | None) -> list[Source] | None:
        if (files := _files_of(opening.game, given, output)) is None:
            return None
        self.has_folder |= path_of(given).is_dir()
        records: list[Source] = []
        for file, home in files:
            self._inputs |= _identities(file)
            for found in read_games([file], opening.encoding):
                if isinstance(found, Found):
                    original = Original(file, opening.encoding, found)
                    records.append(_Record(original, _place(found, file, home), home))
                else:
                    self.problems.add(found.file, str(found))
        return records

    def check_target(self, source: Source, sgf: Path | None, html: Path | None) -> None:
        if html and (_identities(html) & self._inputs or (sgf and real(sgf) == real(html))):
            raise InputError(f"the page would replace the record '{html}'; name another file")
        if sgf and isinstance(source, _Record) and source.is_at(sgf):
            copy(source.original).check_rewritable()  # a copy, since it takes in its whole file
        elif sgf and _identities(sgf) & self._inputs:
            raise InputError(
                f"the review of '{source.name}' would replace the record '{sgf}'; "
                "give `output` another place"
            )

    def annotate(self, source: Source, reviewed: Reviewed, file: Path, adds: bool) -> None:
        end, original = reviewed.end, copy(source.original) if isinstance(source, _Record) else None
        if original:
            draft = original.draft()
        else:
            go, result = as_go(end.game, "a record"), result_text(end.result, end.margin)
            plain = write_game(go, end.steps, source.players, result, go.komi, {})
            draft = Draft(plain.strip(), go.size, go.size)
        is_in_place = source.is_at(file)
        draft.set_facts({} if is_in_place else IN_UTF_8)  # before a variation can end the root
        _annotate(draft, reviewed)
        if original and is_in_place:
            original.rewrite(draft.result())
        else:
            write_bytes(file, (file.read_bytes() if adds else b"") + draft.result() + b"\n")
