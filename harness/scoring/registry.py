"""Finding measures: built in, from entry points, in conftest files, or named by their place."""

import importlib
import importlib.metadata
import reprlib
import sys
import types
import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from clmcheck.metrics.builtin import BUILTIN
from clmcheck.metrics.measure import Measure, measure
from clmcheck.sim.errors import InputError

ENTRY_POINTS = "clmcheck.measures"
_FILE_MODULES = "clmcheck_measures_"  # starts the name of a module that is run from its file


def is_builtin(candidate: Measure) -> bool:
    """Whether a measure is one of ours, as it ships."""
    return BUILTIN.get(candidate.name) is candidate


def source_of(candidate: Measure) -> types.ModuleType | None:
    """The module that defines a measure's function."""
    function = candidate.function
    inner = function.func if isinstance(function, partial) else function
    return sys.modules.get(getattr(inner, "__module__", ""))


def is_twin(one: Measure, other: Measure) -> bool:
    """Whether two measures are the same code with the same settings."""

    def essence(each: Measure) -> object:
        # A file that an option names and a test imports is run twice, giving twin functions.
        f = each.function
        if not isinstance(f, types.FunctionType) or f.__closure__:
            return f
        return f.__code__, f.__code__.co_filename, repr((f.__defaults__, f.__kwdefaults__))

    return essence(one) == essence(other)


def _variable(candidate: object, module: types.ModuleType) -> str | None:
    return next((name for name, value in vars(module).items() if value is candidate), None)


def address(candidate: Measure) -> str | None:
    """How an option would name this measure; None if no file defines it under a name."""
    module = source_of(candidate)
    if is_builtin(candidate):
        return candidate.name
    if module is None or not getattr(module, "__file__", None) or module.__name__ == "__main__":
        return None
    variable = _variable(candidate, module) or _variable(candidate.function, module)
    return variable and _address_in(module, variable)


def _address_in(module: types.ModuleType, variable: str) -> str:
    path = Path(str(module.__file__))
    if path.suffix == ".py" and path.is_relative_to(Path.cwd()):
        return f"{path.relative_to(Path.cwd())}:{variable}"
    is_importable = "." in module.__name__ or path.suffix != ".py" or str(path.parent) in sys.path
    is_importable &= not module.__name__.startswith(_FILE_MODULES)
    return f"{module.__name__ if is_importable else path}:{variable}"


def as_measure(function: Any, variable: str | None = None) -> Measure:
    """A measure of any callable. One with no name of its own takes its `variable`'s.

    A partial with no variable either is named by its arguments, so that a sweep tells them apart.
    """
    if isinstance(function, Measure):
        return function
    made = measure(function)
    if getattr(function, "__name__", "<lambda>") != "<lambda>":
        return made
    if variable is None and isinstance(function, partial):
        settings = [f"{key}={reprlib.repr(value)}" for key, value in function.keywords.items()]
        variable = f"{made.name}({' '.join(' '.join(settings).split())})" if settings else None
    return measure(made, name=variable)


def _run_file(path: Path, source: bytes) -> types.ModuleType:
    """Run a file's text as it is now. Cached bytecode can miss an edit made within a second."""
    module = types.ModuleType(f"{_FILE_MODULES}{zlib.crc32(bytes(path)):08x}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module


class Registry:
    """The measures that a study can name.

    Parameters
    ----------
    folders
        Where to look for a file or module, in order.
    modules
        Modules, such as conftest files, whose decorated measures are known by name.
    """

    def __init__(self, folders: Sequence[Path], modules: Iterable[types.ModuleType] = ()) -> None:
        self.folders, self.modules = folders, list(modules)
        self._entries = importlib.metadata.entry_points(group=ENTRY_POINTS)
        self._files: dict[tuple[Path, bytes], types.ModuleType] = {}

    def _declared(self) -> list[Measure]:
        found = [v for module in self.modules for v in vars(module).values()]
        return [v for v in found if isinstance(v, Measure)]

    def names(self) -> list[str]:
        """Those of the built-in measures, then of entry points, then of conftest files."""
        entries = self._entries.names
        return list(
            dict.fromkeys([*BUILTIN, *sorted(entries), *(m.name for m in self._declared())])
        )

    def find(self, wanted: Any) -> tuple[str | None, Measure]:
        """The measure that a name, address or function stands for, and how to name it again."""
        if callable(wanted):
            found = as_measure(wanted)
            return address(found), found
        text = str(wanted)
        declared = [*BUILTIN.values(), *self._declared()]
        matches = {id(m): m for m in declared if m.name.lower() == text.lower()}
        for entry in self._entries:
            if entry.name.lower() == text.lower():
                found = self._load(entry.value)
                found = found if found.name == entry.name else measure(found, name=entry.name)
                matches[id(found)] = found
        if len(matches) > 1:
            raise InputError(f"several measures are named {text!r}; rename yours, or give its file")
        if matches:
            (found,) = matches.values()
            return self._address_of_named(found), found
        if ":" in text:
            return text, self._load(text)
        raise InputError(
            f"unknown measure {text!r}; choose from {', '.join(self.names())},"
            " or give module:function or file.py:function"
        )

    def _address_of_named(self, found: Measure) -> str:
        """Its name, unless a conftest file declares it that pytest loads only for some paths."""
        for module in self.modules:
            folder = Path(str(module.__file__)).parent
            always_loaded = folder == Path.cwd() or folder in Path.cwd().glob("test*")
            if not always_loaded and (variable := _variable(found, module)):
                return _address_in(module, variable)
        return found.name

    def _load(self, text: str) -> Measure:
        place, _, name = text.rpartition(":")
        try:
            module = self.module(place)
            if not hasattr(module, name):
                raise InputError(f"{place} has no function {name!r}")
            return as_measure(getattr(module, name), name)
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(f"cannot load measure {text}: {cause}") from error

    def module(self, place: str) -> types.ModuleType:
        """The module at a path that ends in .py, or with a dotted name."""
        is_file = place.endswith(".py")
        paths = [
            (folder / (place if is_file else f"{place}.py")).resolve() for folder in self.folders
        ]
        path = next((path for path in paths if path.is_file()), None)
        # Appended, so that a user's metrics.py or sim.py cannot stand in for a library.
        search = [*self.folders, *([path.parent] if path else [])]
        sys.path += [str(folder) for folder in search if str(folder) not in sys.path]
        if path is None and is_file:
            raise InputError(f"there is no file {paths[0]}")
        if path is None:
            importlib.invalidate_caches()
            return importlib.import_module(place)
        version = path, path.read_bytes()
        if version not in self._files:
            self._files[version] = _run_file(*version)
        return self._files[version]
