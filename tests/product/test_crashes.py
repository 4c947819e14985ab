"""Commands are killed, interrupted and starved of disk; nothing finished may be lost."""

import contextlib
import errno
import os
import random
import resource
import shutil
import signal
import time

import filelock
import psutil
import pytest
from changes import before_each_change
from conftest import wait_until
from jobs import HEAVY, JOBS, essence, make_inputs, whole_things, words_of

from training.support.locks import LOCK

pytestmark = pytest.mark.slow
each_job = pytest.mark.parametrize("job", JOBS)
STATES, KILLS = 25, 3  # for each job


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    make_inputs(folder := tmp_path_factory.mktemp("inputs"))
    return folder


@pytest.fixture
def expected(job, inputs, cli, tmp_path):
    """The job's result when nothing disturbs it. This also fills the compile cache."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    assert cli(*words_of(job, "calm")).status == 0
    return essence(tmp_path / "calm")


def is_done(cli, job, tmp_path):
    outcome = cli(*words_of(job))
    assert outcome.status == 0, outcome.err
    return essence(tmp_path / "out")


@each_job
def test_every_state_that_a_crash_could_leave(job, expected, cli, tmp_path):
    """`kill -9` leaves the disk as it is, so a copy before each change gives every such state."""
    out, states = tmp_path / "out", []

    def keep(_):
        state = tmp_path / f"state-{len(states)}"
        while out.exists() and state not in states:
            shutil.rmtree(state, ignore_errors=True)
            with contextlib.suppress(shutil.Error):  # another thread's last change got in the way
                states.append(shutil.copytree(out, state))

    with before_each_change("out", keep):
        assert cli(*words_of(job)).status == 0
    finished = set()
    for state in states:
        now = {name for name in whole_things(state) if not name.startswith("networks")}
        assert now >= finished
        finished = now
    assert len(states) >= 5
    count = 6 if job in (*HEAVY, "import") else STATES
    for state in random.Random(0).sample(states, min(len(states), count)):
        shutil.rmtree(out)
        state.rename(out)
        assert is_done(cli, job, tmp_path) == expected


@each_job
def test_kill_9_at_random_moments(job, expected, cli, program, tmp_path):
    """Each start goes on from the last one's remains."""
    chance, out, kills, longest = random.Random(job), tmp_path / "out", 0, 3.0
    while kills < KILLS:
        finished, process = set(whole_things(out)), program(*words_of(job))
        wait_until(lambda: is_at_work(process, out))  # noqa: B023
        time.sleep(chance.uniform(0, longest))
        process.kill()
        if process.wait() == -signal.SIGKILL:
            kills += 1
            assert set(whole_things(out)) >= {name for name in finished if "networks" not in name}
        else:
            assert essence(out) == expected, process.stderr.read()
            shutil.rmtree(out)
            longest /= 2
    assert is_done(cli, job, tmp_path) == expected


def is_at_work(process, folder):
    """It holds its lock, and the first of its files is there."""
    with contextlib.suppress(psutil.Error):
        files = psutil.Process(process.pid).open_files()
        if any(file.path.endswith(".lock") for file in files) and folder.exists():
            return True
    return process.poll() is not None


def is_locked(folder):
    if (folder / LOCK).exists():
        try:
            filelock.FileLock(folder / LOCK).acquire(blocking=False).lock.release()
        except filelock.Timeout:
            return True
    return False


LONG = {
    "generate": "generate go -n 1000 --player mcts:sims=100000",
    "import": "import" + " records.sgf" * 250,
    "label": "label go --player mcts:sims=100000",
    "train": "train prior go --epochs 1000 --max-rows 2000",
    "selfplay": "selfplay go -b 5",
    "arena": "arena go gnugo mcts:sims=100000",
    "pipeline": "pipeline alak",
}


@each_job
@pytest.mark.parametrize("cache", ["warm", "empty"])
def test_ctrl_c_stops_it_with_no_process_left(job, cache, inputs, program, gnugo, tmp_path):
    """A loaded machine may keep it waiting, so the second is counted on its main thread's clock."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    environment = os.environ | ({"ALAKGO_CACHE": str(tmp_path / "c")} if cache == "empty" else {})
    process = program(*LONG[job].split(), "-o", "out", env=environment)
    watched = psutil.Process(process.pid)

    def worked():
        return sum(sum(thread[1:]) for thread in watched.threads() if thread.id == process.pid)

    moment = random.Random(job + cache).uniform(2, 6)
    wait_until(lambda: sum(watched.cpu_times()[:2]) > moment)
    children, before = watched.children(recursive=True), worked()
    process.send_signal(signal.SIGINT)
    wait_until(lambda: watched.status() == psutil.STATUS_ZOMBIE, 10)
    assert worked() - before < 1
    assert process.wait() == 130
    assert b"Traceback" not in process.stderr.read()
    wait_until(lambda: all(map(is_gone, children)), 5)
    whole_things(tmp_path / "out")


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@each_job
def test_a_disk_that_fills_is_named_and_the_job_can_be_finished(job, expected, cli, tmp_path):
    for allowed in (0, 1, 2, 4, 9, 25):
        writes = []

        def refuse(event):
            writes.extend([event] * (event == "open"))  # noqa: B023
            if event == "open" and len(writes) > allowed:  # noqa: B023
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with before_each_change("out", refuse):
            outcome = cli(*words_of(job))
        if len(writes) <= allowed:
            break
        assert (outcome.status, outcome.out) == (2, "")
        assert "No space left on device; free some" in outcome.err.splitlines()[-1]
        whole_things(tmp_path / "out")
    assert is_done(cli, job, tmp_path) == expected


@each_job
def test_a_write_that_fails_halfway(job, expected, cli, program, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    process = program(*words_of(job), preexec_fn=limit_files)
    errors = process.communicate()[1].decode()
    assert (process.returncode, "Traceback" in errors) == (2, False), errors
    assert "File too large" in errors.splitlines()[-1]
    whole_things(tmp_path / "out")
    assert is_done(cli, job, tmp_path) == expected


@each_job
def test_a_read_only_folder_and_a_folder_in_use(job, expected, cli, program, tmp_path):
    (tmp_path / "shut").mkdir(0o555)
    humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
    for output in ("shut", "shut/inner"):
        process = program(*words_of(job, output), under=humble)
        errors = process.communicate()[1].decode().splitlines()
        assert process.returncode == 2
        assert f"cannot use '{output}" in errors[-1]
        assert ".writing" not in errors[-1]

    def caught_at_work():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        process = program(*words_of(job))
        wait_until(lambda: is_at_work(process, tmp_path / "out"))
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        if is_locked(tmp_path / "out"):  # its file is open a moment longer, at both ends
            return process
        process.kill()  # it was too quick for us
        process.wait()
        return None

    first = wait_until(caught_at_work)
    second = cli(*words_of(job), "--overwrite")
    first.send_signal(signal.SIGCONT)
    assert (second.status, "another command is writing to 'out'" in second.err) == (2, True)
    assert first.wait() == 0
    assert essence(tmp_path / "out") == expected


def test_two_first_runs_compile_at_once_and_a_third_finds_it_done(program, tmp_path):
    def start():
        words = "arena", "tictactoe", "mcts:sims=20", "random", "-n", 4, "--json"
        return program(*words, env=os.environ | {"ALAKGO_CACHE": str(tmp_path / "cache")})

    def result(process):
        output, errors = process.communicate()
        return output.partition(b"seconds_per_move")[0], b"Compiling" in errors

    one, other = map(result, [start(), start()])
    assert one == other == (one[0], True)
    assert b'"wins"' in one[0]
    assert result(start()) == (one[0], False)
