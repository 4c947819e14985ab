"""Keeps a Ray that we start from contacting any other machine.

Turning its usage statistics off is not enough. Ray's head first asks the metadata addresses of
three cloud providers where it is running, unless the home folder holds a cluster launcher's file.
It may then tell Ray's server that statistics are off.
"""

import os
import site
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

_HOME_VARIABLES = "HOME", "USERPROFILE"


def offline_environment(home: Path) -> dict[str, str]:
    """Make `home` a home folder for Ray's processes, and return the variables that they need."""
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        **dict.fromkeys(_HOME_VARIABLES, str(home)),
        "PYTHONUSERBASE": site.getuserbase(),  # packages in the real home folder stay importable
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",  # not a URL, so no request can be made
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
    }


def real_home() -> dict[str, str]:
    """Return the variables with which a worker finds the user's cache and engines again."""
    return dict.fromkeys(_HOME_VARIABLES, str(Path.home()))


@contextmanager
def private_home() -> Iterator[dict[str, str]]:
    """Yield an `offline_environment`, whose folder lasts as long as the block."""
    with tempfile.TemporaryDirectory(prefix="alakgo-ray-", ignore_cleanup_errors=True) as home:
        yield offline_environment(Path(home))


@contextmanager
def exported(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the processes that the block starts."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
