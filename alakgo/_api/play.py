"""`play`."""

import secrets
import sys
from contextlib import ExitStack, closing
from typing import Any

from alakgo._api.arguments import check_seed
from alakgo._games import make_game
from alakgo._player_specs import parse
from alakgo._players import entrant
from alakgo._report import Report
from alakgo._terminal import TerminalGame
from mcts.randomness import MAX_SEED, new_stream


def play(
    game: str,
    *,
    first: str = "human",
    second: str = "mcts",
    playouts: int | None = None,
    verbose: bool = False,
    seed: int | None = None,
    **rules: Any,
) -> Report:
    """Play or watch one game on standard input and output. Without a seed each game differs."""

    chosen = make_game(game, **rules)
    stream = new_stream(secrets.randbelow(MAX_SEED) if seed is None else check_seed(seed))
    specs = [parse(text).with_budget(playouts, None) for text in (first, second)]
    with ExitStack() as stack:
        players = [
            None
            if spec.name == "human"
            else stack.enter_context(closing(entrant(chosen, spec).build()))
            for spec in specs
        ]
        names = specs[0].text, specs[1].text
        terminal = TerminalGame(
            chosen.start(), players, names, stream, verbose, sys.stdin, sys.stdout
        )
        log = terminal.run()
    return Report(
        kind="game",
        players=list(names),
        moves=[chosen.move_text(step) for step in log.steps if step >= 0],
        result=log.result,
        margin=log.margin,
        ending=log.ending,
        verdict=terminal.verdict(log),
    )
