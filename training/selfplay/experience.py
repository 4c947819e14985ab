"""A run's games, on each of its boards: on the disk, and ready to be trained from."""

from collections.abc import Sequence

import numpy as np

from training.data.game_keys import NO_KEYS, game_keys
from training.selfplay import run
from training.selfplay.actor import Played, shard_of
from training.selfplay.archive import Archive
from training.selfplay.curriculum import Board
from training.selfplay.job import SelfPlayJob
from training.selfplay.replay_buffer import ReplayBuffer, span, window_rows


class Experience:
    """The games of all boards are numbered together, so the newest are known."""

    def __init__(self, job: SelfPlayJob, boards: Sequence[Board]) -> None:
        self._boards, self._most_rows, settings = boards, job.settings.window, job.settings
        self._is_convolutional = job.architecture.is_convolutional
        games = [board.task.game for board in boards]
        self._folders = [run.games_folder(job.folder, job.game, game) for game in games]
        self._archives = [
            Archive(folder, game, settings.seed, settings.disk * 1e6)
            for folder, game in zip(self._folders, games, strict=True)
        ]
        self.buffers = [ReplayBuffer(board.task, board.settings.window) for board in boards]
        self.window = np.zeros(len(boards), int)  # the rows of each buffer that are trained from
        self._keys: list[np.ndarray] = []

    @property
    def stored_games(self) -> int:
        return max(archive.games for archive in self._archives)

    def _span(self, positions: int) -> int:
        return min(span(positions, self._is_convolutional), self._most_rows)

    def refill(self, positions: int, before: int) -> None:
        """Read the newest games `before` that number, as a run does that goes on."""
        for board, archive, buffer in zip(self._boards, self._archives, self.buffers, strict=True):
            for shard in archive.newest(min(self._span(positions), board.settings.window), before):
                buffer.add(shard)
                self._keys.append(game_keys(board.task.game, shard.games))
        self.window = window_rows(self.buffers, self._span(positions))

    def add(self, played: Sequence[Played], first_number: int, positions: int) -> int:
        """Take in games that follow so many `positions`, and return how many these add.

        Those that are stored already have been played again, and are not stored twice.
        """
        added = 0
        for board, archive, buffer in zip(self._boards, self._archives, self.buffers, strict=True):
            game, numbered = board.task.game, enumerate(played, first_number)
            if own := {number: each for number, each in numbered if each.cells == game.cell_count}:
                shard = shard_of(game, [*own.values()], [*own])
                if new := [number for number in own if number >= archive.games]:
                    is_all = len(new) == len(own)
                    archive.add(shard if is_all else shard_of(game, [own[n] for n in new], new))
                added += buffer.add(shard)
                self._keys.append(game_keys(game, shard.games))
        self.window = window_rows(self.buffers, self._span(positions + added))
        for buffer, rows in zip(self.buffers, self.window, strict=True):
            if buffer.added and not rows:  # the window has left this board behind
                buffer.clear()
        return added

    def take_keys(self) -> np.ndarray:
        """Return the keys of the games that have come up for training since the last call."""
        keys, self._keys = self._keys, []
        return np.concatenate([NO_KEYS, *keys])

    def draw_board(self, generator: np.random.Generator) -> int:
        """Return the board for a batch, such that all rows of the window are equally likely."""
        row = generator.integers(self.window.sum())
        return int(self.window.cumsum().searchsorted(row, "right"))

    def flush(self) -> list[str]:
        """Store what waits, and return the names of the folders that have games."""
        for archive in self._archives:
            archive.flush()
        stored = zip(self._folders, self._archives, strict=True)
        return [folder.name for folder, archive in stored if archive.games]
