"""Imports the Python functions that an app names."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from antiphon.agents.app.settings import suggestion


def import_function(reference: str, folder: Path) -> Callable[..., Any]:
    """Raises `ImportError` with a message for the app's author."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise ImportError(f"`{reference}` should be like tools.py:balance")
    path = (folder / source).resolve()
    if source.endswith(".py") and not path.is_file():
        raise ImportError(f"there is no file {path}")
    try:
        module = _from_file(path) if source.endswith(".py") else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        at = f" at line {lines[-1]}" if lines else ""
        raise ImportError(f"{source} failed{at}: {type(error).__name__}: {error}") from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise ImportError(f"{source} has no function `{name}`" + (f"; {suggestion(name, own)}" if own else ""))
    return function


def _from_file(path: Path) -> ModuleType:
    """Once for each version of the file, under a name of its own: many apps have a tools.py."""
    name = f"antiphon_app_{hashlib.sha256(repr((path, path.stat().st_mtime_ns)).encode()).hexdigest()[:16]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        assert spec.loader
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # So that it can import its neighbours.
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
