"""Antiphon's own cache, in which a folder is either complete or absent."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def entry(kind: str, *key: object) -> Path:
    root = Path(os.environ.get("ANTIPHON_CACHE") or user_cache_path("antiphon")).absolute()
    return root / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:24]


def converted(source: Path, recipe: str, convert: Callable[[Path, Path], None]) -> Path:
    """The folder that `convert(source, target)` fills. It runs again only when the source or the recipe changes."""
    files = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in source.glob("*.*"))
    folder = entry(recipe, str(source.resolve()), files)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                convert(source, partial)
                for file in partial.iterdir():
                    with file.open("rb") as written:
                        os.fsync(written.fileno())
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
