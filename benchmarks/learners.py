"""Training samples a second on one core: our learner against PyTorch, at each of its settings.

    pip install torch
    python benchmarks/learners.py [--towers 6x32 8x48] [--sizes 9 19]

Ours is a whole step, with Muon and the running average. PyTorch has the same blocks and heads, and
its fused AdamW, which is cheaper. Compiling needs a C++ compiler.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from towers import built, cases, in_turns, planes_for

from training.fitting.learner import Learner
from training.models.architectures import Built
from training.support.frameworks import load_keras_on

BATCHES = {9: 128, 19: 32}


def ours(network: Built, planes: np.ndarray) -> Callable[[], Any]:
    learner = Learner(network.task, network.architecture, 0)
    shape = len(planes), sum(head.size for head in learner.heads())
    targets = np.random.default_rng(0).random(shape, np.float32) / network.task.game.move_count
    batch = planes.reshape(-1, *network.task.input_shape).astype(np.float32), targets
    return lambda: learner.step(batch, 1e-4)


def pytorch(network: Built, planes: np.ndarray, dtype: str, compiles: bool) -> Callable[[], Any]:
    import torch
    from torch import nn

    torch.set_num_threads(1)
    widths, width = network.architecture.layers, network.architecture.layers[0]
    stem = nn.Conv2d(planes.shape[-1], width, 3, padding=1)
    blocks = [[nn.Conv2d(width, width, 3, padding=1) for _ in range(2)] for _ in widths]
    pools = {index: nn.Conv2d(width, width, 1) for index in range(1, len(widths), 3)}
    by_cell, summary = nn.Conv2d(width, 2, 1), nn.Linear(width, 64)
    pooled_heads = nn.Linear(64, 3)
    convolutions = [stem, *(each for block in blocks for each in block), *pools.values(), by_cell]
    layers = nn.ModuleList([*convolutions, summary, pooled_heads])
    layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(layers.parameters(), 1e-4, fused=True)
    inputs = torch.from_numpy(planes.astype(np.float32)).permute(0, 3, 1, 2)
    shares = torch.rand(len(planes), planes[0, ..., 0].size).softmax(1)

    def loss_of(inputs: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
            features = stem(inputs).relu()
            for index, (first, last) in enumerate(blocks):
                branch = first(features)
                if index in pools:
                    branch = branch + pools[index](features.mean((2, 3), keepdim=True))
                features = (features + last(branch.relu())).relu()
            logits, owners = by_cell(features).flatten(2).float().unbind(1)
            values = pooled_heads(summary(features.mean((2, 3))).relu()).float()
        errors = (owners.tanh() - shares).square().mean() + (values.tanh() - 0.5).square().mean()
        return nn.functional.cross_entropy(logits, shares) + errors

    run = torch.compile(loss_of, dynamic=False) if compiles else loss_of

    def step() -> None:
        optimiser.zero_grad()
        run(inputs).backward()
        optimiser.step()

    return step


def compare(tower: str, size: int) -> None:
    network = built(tower, size)
    planes = planes_for(network, BATCHES.get(size, 64))
    runs = {"ours": ours(network, planes)}
    eager = {dtype: pytorch(network, planes, dtype, False) for dtype in ("float32", "bfloat16")}
    runs |= {f"PyTorch {dtype}": run for dtype, run in eager.items()}
    with threadpool_limits(1, "blas"):
        trial = in_turns(eager, 0.1, rounds=1)
        faster = max(trial, key=trial.__getitem__)
        runs[f"PyTorch {faster}, compiled"] = pytorch(network, planes, faster, True)
        speeds = {name: len(planes) * calls for name, calls in in_turns(runs, 0.2, 5).items()}
    peer_best = max(speed for name, speed in speeds.items() if name != "ours")
    print(f"\n{tower} on {size}x{size}, in batches of {len(planes)}")
    for name, speed in speeds.items():
        print(f"{name:28}{speed:8,.0f}{speed / peer_best:6.2f}")


if __name__ == "__main__":
    load_keras_on(1)
    for case in cases(__doc__, "6x32", "8x48"):
        compare(*case)
