"""Learned policies and Monte Carlo tree search for Go and Alak.

Each command of the `alakgo` program is a function of the same name here. The names in `__all__`
and in `alakgo.contract` are the whole public API; every other module of this project is private.
"""

import lazy_loader

from alakgo._shadows import refuse_shadows

__version__ = "0.2.0"

# The stub's names are imported on first use, so that `--help` loads neither numba nor pandas.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    """Every public function has its switches and texts checked, here."""
    import inspect

    from training.support.settings import checked

    if inspect.isfunction(found := _imported(name)) and not hasattr(found, "declared"):
        found = globals()[name] = checked(found)
        found.__module__ = __name__  # so that it can be pickled
    return found


def _start() -> None:
    refuse_shadows()  # before anything is imported from the packages that a file could hide
    from alakgo._messages import print_messages
    from alakgo._pages import register_with_ipython

    register_with_ipython()
    print_messages()


_start()
