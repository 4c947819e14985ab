"""A review as an annotated SGF file, and as a page."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from alakgo._api.playing.review import Review
from alakgo._records import as_go
from alakgo._text.counts import lead_words
from alakgo._text.positions import cost, thoughts
from go.sgf.continuing import IN_UTF_8, move_nodes
from go.sgf.editing import Draft
from go.sgf.originals import Original
from go.sgf.writing import result_text, write_game
from mcts.contract.game import State
from mcts.support.files import readable, write_bytes
from training.support.pages import sealed_page


def _comments(summary: dict[str, Any]) -> dict[int, str]:
    """Return a comment for each ply of the colour that is reviewed."""
    worst, comments = {each["number"] for each in summary["mistakes"]}, {}
    for each in summary["positions"]:
        lines = [f"One of the largest mistakes: it loses {cost(each)}."] * (each["number"] in worst)
        rates = f"{each['win_rate_before']:.1%} before, {each['win_rate_after']:.1%} after"
        lines.append(f"Win rate of {summary['first_player']}: {rates}.")
        if each["lead_after"] is not None:
            lines.append(f"Now {lead_words(list(summary['players']), each['lead_after'])}.")
        if summary["colour"] in (None, each["to_move"]):
            comments[each["number"] - 1] = "\n".join(
                [*lines, f"In the engine's view, {thoughts(each)}"]
            )
    return comments


def better_line(reviewed: Review, mistake: dict[str, Any]) -> list[State]:
    """Return the position before a mistake, and those after each move of the engine's line."""
    line = [reviewed.states[mistake["number"] - 1]]
    for move in mistake["line"]:
        if not line[-1].is_over:
            line.append(line[-1].copy())
            line[-1].play(move)
    return line


def _annotate(draft: Draft, reviewed: Review) -> None:
    """Later variations are added first, since those that end at one place must close in order."""
    by_node, plies_in = defaultdict(list), Counter(draft.node_of_ply)
    for ply, comment in _comments(reviewed.summary).items():
        by_node[draft.node_of_ply[ply]].append(comment)
    for node, paragraphs in by_node.items():
        draft.comment(node, "\n\n".join(paragraphs))
    for mistake in sorted(reviewed.summary["mistakes"], key=lambda each: -each["number"]):
        ply, line = mistake["number"] - 1, better_line(reviewed, mistake)
        words = f"Better than {mistake['played']} at move {ply + 1}, by {cost(mistake)}."
        nodes = move_nodes(line[0].copy(), line[-1].moves[ply:], {ply: words})
        if plies_in[node := draft.node_of_ply[ply]] == 1 and draft.lacks_variation(node, nodes):
            draft.fork(node, nodes, leads=False)


def write_sgf(
    reviewed: Review, end: State, original: Original | None, file: Path, adds: bool
) -> None:
    """Write the game with its review, after what the file holds if it `adds`.

    All that the game's `original` holds is kept.
    """
    if original is None:
        go, names = as_go(end.game, "an annotated record"), [*reviewed.summary["players"].values()]
        plain = write_game(go, end.steps, names, result_text(end.result, end.margin), go.komi, {})
        draft = Draft(plain.strip(), go.size, go.size)
    else:
        draft = original.draft()
    is_in_place = original is not None and original.is_at(file)
    draft.set_facts({} if is_in_place else IN_UTF_8)  # before a variation can end the root
    _annotate(draft, reviewed)
    if original and is_in_place:
        original.rewrite(draft.result())
    else:
        write_bytes(file, (file.read_bytes() if adds else b"") + draft.result() + b"\n")


def write_html(reviewed: Review, file: Path) -> None:
    from alakgo._pages.rendering import review_page  # late, as it loads matplotlib

    lines = [better_line(reviewed, each) for each in reviewed.summary["mistakes"]]
    page = review_page(reviewed.summary, reviewed.states, reviewed.decisions, lines)
    write_bytes(file, sealed_page(readable(page).encode()))
