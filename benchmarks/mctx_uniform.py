"""The go9-uniform workload in mctx and pgx, on one core. Prints simulations a second.

It times one move's search after compiling, since every move costs the same.
"""

import os
import time

os.environ["JAX_PLATFORMS"] = "cpu"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import mctx
import pgx

SIMULATIONS = 1600
GO = pgx.make("go_9x9")


def uniform(states: pgx.State) -> jax.Array:
    return jnp.where(states.legal_action_mask, 0.0, -1e9)


def step(_: None, key: jax.Array, moves: jax.Array, states: pgx.State) -> tuple[object, pgx.State]:
    states, zero = jax.vmap(GO.step)(states, moves), jnp.zeros(1)
    discount = jnp.where(states.terminated, 0.0, -1.0)
    return mctx.RecurrentFnOutput(
        reward=zero, discount=discount, prior_logits=uniform(states), value=zero
    ), states


@jax.jit
def search(key: jax.Array, states: pgx.State) -> jax.Array:
    root = mctx.RootFnOutput(prior_logits=uniform(states), value=jnp.zeros(1), embedding=states)
    return mctx.muzero_policy(
        None, key, root, step, SIMULATIONS, dirichlet_fraction=0.0, pb_c_init=1.0
    ).action


if __name__ == "__main__":
    key = jax.random.PRNGKey(0)
    start = jax.vmap(GO.init)(key[None])
    search(key, start).block_until_ready()
    began = time.perf_counter()
    search(key, start).block_until_ready()
    print(SIMULATIONS / (time.perf_counter() - began))
