"""Finds a Piper voice's two files, by its name on the hub or by its path."""

import difflib
from pathlib import Path

from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights import hub

_VOICES = "rhasspy/piper-voices"


def voice_file(voice: str) -> Path:
    """The voice's `.onnx` file, which has its `.onnx.json` beside it."""
    path = Path(voice)
    if not path.is_absolute():
        files = {Path(name).stem: name for name in hub.list_files(_VOICES) if name.endswith(".onnx")}
        if voice not in files:
            nearest = ", ".join(difflib.get_close_matches(voice, files, cutoff=0))
            raise AntiphonError("bad_settings", f"{_VOICES} has no such voice; the nearest are {nearest}")
        return hub.fetch(_VOICES, [f"{files[voice]}.json", files[voice]]) / files[voice]
    if path.is_dir():
        found = list(path.glob("*.onnx"))
        if len(found) != 1:
            raise AntiphonError("bad_settings", f"it holds {len(found)} .onnx files; name the voice's own file")
        path = found[0]
    for needed in (path, Path(f"{path}.json")):
        if not needed.is_file():
            raise AntiphonError("bad_settings", f"there is no file {needed}")
    return path
