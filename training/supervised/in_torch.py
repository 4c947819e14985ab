"""A dataset for PyTorch's `DataLoader`. Nothing else imports PyTorch."""

from collections.abc import Iterator

import torch
from torch.utils.data import IterableDataset, get_worker_info

from training.supervised.arrays import Passes

_MOST_WORKERS = 1024


class TorchBatches(IterableDataset):
    """Yields whole batches as dicts of tensors. Each of a loader's workers has rows of its own."""

    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        # Workers get a new copy of this object for each epoch, so they count in shared memory.
        self._passes_begun = torch.zeros(_MOST_WORKERS, dtype=torch.int64).share_memory_()

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        worker = get_worker_info()
        portion = (worker.id, worker.num_workers) if worker else (0, 1)
        number = int(self._passes_begun[portion[0]])
        self._passes_begun[portion[0]] += 1
        for batch in self._passes.batches(number, portion):
            yield {name: torch.from_numpy(values) for name, values in batch.items()}
