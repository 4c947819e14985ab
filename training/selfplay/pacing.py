"""When a run plays, trains, publishes and stores: by the clock, or in rounds of numbered games.

Either way the main thread trains, and plays too whenever it has caught up with the games. When
training is what lags, it gets more threads.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from training.fitting.gradients.compiled import Map
from training.fitting.tensorboard import EventLog
from training.selfplay import run
from training.selfplay.job import SelfPlayJob
from training.selfplay.loop import Loop
from training.selfplay.run import RUN
from training.selfplay.run_log import Row
from training.support import swapping
from training.support.claims import claim
from training.support.frameworks import load_keras_on
from training.support.progress import log, progress, stage

_SECONDS_BETWEEN_INTAKES = 1.0
_LAGGING_SHARE = 0.25  # of the samples so far: once so many more are due, actors make way
_LEAST_LAG = 200  # batches
_FEWEST_ROUNDS, _PARTS_A_JOB = 20, 4


def _by_clock(loop: Loop, events: EventLog, threads: Map) -> None:
    schedule, budget, counts = loop.schedule, loop.job.budget, loop.counts
    intake = published = stored = shown = counts.seconds
    with progress("seconds", math.ceil(budget), int(shown)) as advance, loop.actors.playing():
        while (now := loop.tick()) < budget:
            advance(int(now) - int(shown))
            shown, due = now, loop.batches_due
            done = counts.samples / loop.job.settings.batch_size
            lags = due > max(_LEAST_LAG, _LAGGING_SHARE * done) and loop.training_threads > 1
            loop.actors.resting = lags * (loop.training_threads - 1)
            if due > 0:
                loop.train(threads if lags else map, now)
            else:
                loop.actors.play()
            if now >= intake + _SECONDS_BETWEEN_INTAKES:
                loop.take_in_games()
                intake = loop.tick()
            if now >= published + schedule.seconds_to_publishing(now, loop.publisher.is_slow):
                loop.publish()
                published = loop.tick()
            if stored + schedule.seconds_to_checkpoint() <= now < budget - _SECONDS_BETWEEN_INTAKES:
                loop.store(events, is_last=False)
                stored = loop.tick()


def _round_end(loop: Loop, total: int) -> int:
    """A round is the games that one network plays, while the next one trains on those before."""
    share = loop.schedule.seconds_to_publishing(loop.age, loop.publisher.is_slow) / loop.job.budget
    return min(loop.counts.games + math.ceil(total * min(share, 1 / _FEWEST_ROUNDS)), total)


def _by_games(loop: Loop, events: EventLog, threads: Map, total: int) -> None:
    """Between two rounds no game is in progress, so a checkpoint has all that the rest needs."""
    counts, job = loop.counts, loop.job
    interval = loop.schedule.seconds_to_checkpoint()
    with progress("games", total, counts.games) as advance:
        while counts.games < total:
            numbers, age = range(counts.games, _round_end(loop, total)), loop.age
            count = min(_PARTS_A_JOB * (job.players.count + 1), len(numbers))
            parts = iter([numbers[first::count] for first in range(count)])
            loop.publish()
            with loop.actors.playing(parts) as others:
                while loop.batches_due > 0:
                    loop.train(threads if others.done() and job.threads > 1 else map, age)
                for part in parts:
                    loop.actors.play(part)
                others.result()
            loop.take_in_games()
            advance(len(numbers))
            if counts.games < total and loop.age // interval > age // interval:
                loop.store(events, is_last=False)
        while loop.batches_due > 0:
            loop.train(threads, loop.age)


def _learn(job: SelfPlayJob) -> None:
    """Run the loop to the end of the budget. BLAS gets one thread: the run shares out the cores."""
    load_keras_on(max(job.threads // 2, 1))
    with threadpool_limits(1, "blas"):
        with stage("getting ready"):
            loop = Loop(job)
            loop.begin()
        events = EventLog(job.folder / run.TENSORBOARD)
        with ThreadPoolExecutor(loop.training_threads) as pool:
            if job.settings.games is None:
                _by_clock(loop, events, pool.map)
            else:
                _by_games(loop, events, pool.map, job.settings.games)
            with stage("storing and evaluating the last network"):
                loop.store(events, is_last=True)


def _write_events_again(folder: Path, rows: list[Row]) -> None:
    events = folder / run.TENSORBOARD
    swapping.delete(folder, [events / name for name in run.event_digests(folder)])
    writer = EventLog(events)
    for row in rows:
        writer.write(round(60 * row["minutes"]), row)


def carry_out(job: SelfPlayJob, overwrite: bool) -> None:
    """Begin a run, or go on with it. One that has had its budget is only mended."""
    with claim(RUN, job.folder, job.identity, overwrite, goes_on=True) as (folder, _):
        last = run.last_checkpoint(folder)
        if last and run.damaged_events(folder, last):
            _write_events_again(folder, last.log)
            RUN.amend(folder, events=run.event_digests(folder))
        if (
            last
            and last.is_concluded
            and job.age(last.counts.games, last.counts.seconds) >= job.budget
        ):
            had, more = ("games", "games") if job.settings.games else ("time", "minutes")
            log.info(f"'{folder}' has had its {had}; give more `{more}` to go on.")
            run.write_log(folder, last.log)
        else:
            _learn(replace(job, folder=folder))
            RUN.amend(folder, events=run.event_digests(folder))
