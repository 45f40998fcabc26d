"""Finds the system programs that tests need, so that a missing one is never passed over in CI."""

import os
import shutil
from typing import NoReturn

import pytest


def unavailable(reason: str) -> NoReturn:
    """Skips the test on a developer's machine, and fails it under CI=true."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require(name: str, *extra_folders: str | os.PathLike[str]) -> str:
    """Returns the path of a program that is on the PATH or in one of `extra_folders`."""
    folders = [*os.get_exec_path(), *map(os.fspath, extra_folders)]
    return shutil.which(name, path=os.pathsep.join(folders)) or unavailable(
        f"`{name}` is not installed; `make test` installs it on Debian and names its package elsewhere"
    )
