"""Makes work fit to travel to another process, which may share no disk with us.

Games go by name, since building one is what registers its rules; a game of the user's own takes its
file along, and a user's function its code. Models take their files, and a roster leaves its
players behind.
"""

import contextlib
import hashlib
import io
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from alakgo._games import GAMES, OPEN_SPIEL, build_game
from alakgo._players.functions import Function
from alakgo._user_code import FILE_MODULES
from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from mcts.support.files import cache_folder, write_bytes
from training.arena.referee import Roster
from training.models.model_files import ModelFiles


def _source_of(game: Game) -> bytes | None:
    """Return the source of a user's game, if it is one file. A package must be on the workers."""
    module = game.name.partition(":")[0]
    if game.name in GAMES or game.name.startswith(OPEN_SPIEL) or "." in module:
        return None
    if module == "__main__":
        raise InputError(f"'{game.name}' cannot go to workers; put it in a file of its own")
    file = Path(sys.modules[module].__file__ or "")
    return file.read_bytes() if file.name == f"{module}.py" else None


def _rebuilt(name: str, rules: dict[str, Any], source: bytes | None) -> Game:
    module = name.partition(":")[0]
    if source is not None and module not in sys.modules:
        folder = cache_folder() / "games" / hashlib.sha256(source).hexdigest()[:20]
        folder.mkdir(parents=True, exist_ok=True)
        write_bytes(folder / f"{module}.py", source)
        sys.path.insert(0, str(folder))
    return build_game(name, **rules)


def _reduced(item: Any) -> Any:
    if isinstance(item, Stepwise):
        return type(item), (item.whole,)
    if isinstance(item, Game):
        return _rebuilt, (item.name, {**item.given_rules, **item.rules}, _source_of(item))
    if isinstance(item, ModelFiles):
        return dict, (dict(item),)
    if isinstance(item, Roster):
        return Roster, (item.game, item.entrants, item.errors)
    return NotImplemented


def _lone_module(function: Function) -> ModuleType | None:
    """Return a function's module if that is one file of the user's, which a worker may lack."""
    if function.is_named and "call" not in vars(function):  # the worker is to import it
        return None
    call = getattr(function.call, "func", function.call)
    module = sys.modules.get(name := getattr(call, "__module__", None) or "")
    file = Path(getattr(module, "__file__", None) or "")
    is_lone = file.name == f"{name}.py" and "site-packages" not in file.parts
    return module if is_lone or name.startswith(FILE_MODULES) else None


def pack(item: Any) -> bytes:
    class Packer(cloudpickle.CloudPickler):
        def reducer_override(self, part: Any) -> Any:
            module = _lone_module(part) if isinstance(part, Function) else None
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            found = _reduced(part)
            return super().reducer_override(part) if found is NotImplemented else found

    buffer = io.BytesIO()
    with contextlib.ExitStack() as stack:
        Packer(buffer).dump(item)
    return buffer.getvalue()
