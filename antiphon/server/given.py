"""Reads the apps and the settings that a server is given, and names their mistakes."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from antiphon.agents.app.definition import App
from antiphon.agents.app.environment import located, read_variables, resolve
from antiphon.agents.app.file import load_app, load_settings
from antiphon.agents.errors import AntiphonError
from antiphon.server.config import ServerConfig
from antiphon.server.confinement.preparing import Prepared


def read_apps(apps: Iterable[App | str | Path]) -> dict[str, Prepared]:
    files: dict[str, Prepared] = {}
    for each in apps:
        written = each if isinstance(each, App) else load_app(each)
        if written.name in files:
            raise AntiphonError("bad_settings", f"Two apps are named `{written.name}`; rename one.")
        variables = read_variables(written._folder)
        with _mistakes_named():
            running = resolve(written, written._folder, variables)
        running._folder = written._folder
        files[written.name] = Prepared(written, running, variables)
    return files


def read_config(config: Mapping[str, Any] | str | Path | None) -> ServerConfig:
    if isinstance(config, str | Path):
        written, folder = load_settings(ServerConfig, Path(config)), Path(config).parent
    else:
        with _mistakes_named():
            written, folder = ServerConfig.model_validate(dict(config or {})), Path()
    with _mistakes_named():
        resolved = resolve(written, folder, read_variables(folder))
    recordings, storage = located(folder, resolved.recordings), resolved.storage
    if storage and storage.folder:
        if (kept := located(folder, storage.folder)).resolve() == recordings.resolve():
            raise AntiphonError("bad_settings", "storage.folder: should not be the folder of `recordings`")
        storage = storage.model_copy(update={"folder": str(kept)})
    return resolved.model_copy(update={"recordings": str(recordings), "storage": storage})


@contextlib.contextmanager
def _mistakes_named() -> Iterator[None]:
    try:
        yield
    except ValidationError as mistakes:
        lines = [f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in mistakes.errors()]
        raise AntiphonError("bad_settings", "\n".join(lines)) from None
