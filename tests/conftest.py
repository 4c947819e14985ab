import gc
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

import alakgo
from alakgo._cli.main import run
from go.gtp.outside import find_program
from training.support.frameworks import load_keras

ROOT = Path(__file__).parent.parent
ISOLATED = ROOT / "tests" / "product" / "isolated.py"
# Chromium looks up its maker's hosts as it starts, outside any page.
CHROMIUM_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIREFOX = {"channel": "moz-firefox", "firefox_user_prefs": {"network.dns.disabled": True}}

signal.signal(signal.SIGINT, signal.default_int_handler)  # even as a shell's background job
gc.set_threshold(50_000)  # at Python's 700, a tenth of numba's time goes on collecting

# Seeded, and with no deadline: the first example may have to wait for the compiler.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")


def slow(*values, **options):
    """Mark one case of a test, which needs a game, a board or a search compiled for it alone."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        left_out = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "alak").is_dir():
        pytest.skip("the reference files are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def gnugo():
    try:
        return find_program("gnugo")
    except alakgo.InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("GNU Go is not installed")


@pytest.fixture
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    return program


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def page(request, chromium):
    """A page in each browser, which is kept to loopback. `page.faults` lists its errors."""
    from playwright.sync_api import Error, sync_playwright

    program, options = chromium, {"args": CHROMIUM_FLAGS}
    if request.param == "firefox":
        program, options = shutil.which("firefox-esr"), FIREFOX
        if not program and not os.environ.get("CI"):
            pytest.skip("Debian's Firefox is not installed")

    def route(request):
        if urlsplit(request.request.url).hostname in (None, "127.0.0.1"):
            return request.continue_()
        page.faults.append(f"it asked for {request.request.url}")
        return request.abort()

    with sync_playwright() as playwright:
        browser = playwright[request.param].launch(executable_path=program, **options)
        try:
            page = browser.new_page(viewport={"width": 1200, "height": 1100})
        except Error as error:
            if "unknown command" in error.message and not os.environ.get("CI"):
                pytest.skip("this Playwright is too new for this Firefox; see constraints.txt")
            raise
        page.faults = []
        page.route("**/*", route)
        page.on("console", lambda line: line.type == "error" and page.faults.append(line.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("dialog", lambda box: (page.faults.append(box.message), box.dismiss()))
        yield page
        browser.close()


@pytest.fixture
def attempts_to_leave(tmp_path):
    """Runs Python where there is nothing but loopback, and counts its tries to go elsewhere."""
    unshare = ["unshare", "--map-root-user", "--net"]
    unshare += ["--pid", "--kill-child", "--mount-proc"]  # so that no process outlives it
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this system makes no network namespaces")

    def count(*words, env=None):
        command = [*unshare, sys.executable, ISOLATED, sys.executable, *words]
        options = {"cwd": tmp_path, "env": env, "input": "", "text": True, "timeout": 600}
        done = subprocess.run(list(map(str, command)), capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return int(done.stdout.split()[-1])

    return count


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(is_so, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := is_so()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        capsys.readouterr()
        status = run([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def program(tmp_path):
    """Starts the real program."""
    started = []

    def start(*words, under=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*under, sys.executable, "-m", "alakgo", *map(str, words)]
        started.append(subprocess.Popen(command, cwd=tmp_path, **{**pipes, **options}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def alak_data(tmp_path_factory):
    return alakgo.generate("alak", 300, tmp_path_factory.mktemp("alak") / "data", seed=7)


@pytest.fixture(scope="session")
def go_data(tmp_path_factory):
    return alakgo.generate("go", 30, tmp_path_factory.mktemp("go") / "data", size=5, seed=7)


@pytest.fixture(scope="session")
def kills(alak_data):
    return alak_data.to_numpy("kills", flat=True)


@pytest.fixture
def keras():
    load_keras().utils.set_random_seed(0)
    return load_keras()


def trained_until(samples, game, folder, **options):
    """Extend a run until it has trained on so many samples, however busy the machine is."""
    facts = alakgo.load(folder).summary() if (Path(folder) / "run.json").exists() else {}
    while (done := facts.get("samples", 0)) < samples:
        minutes = facts.get("minutes", 0)
        more = min(1.1 * minutes * (samples / done - 1), 0.5) if done else 0.1
        facts = alakgo.selfplay(game, folder, minutes=minutes + more + 0.02, **options).summary()
    return alakgo.load(folder)
