"""Turns the source of an embedded model into one GGUF file, downloading no more than that needs."""

import json
import re
from pathlib import Path

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.local import conversion
from antiphon.agents.weights import cache, hub

# Four bits answer soonest and lose little. Failing that the next size up, and fewer bits only as a last resort.
_PREFERRED = (
    *("Q4_K_M", "Q4_0", "Q4_K_S", "IQ4_NL", "IQ4_XS", "MXFP4", "Q5_K_M", "Q5_K_S", "Q5_0", "Q6_K", "Q8_0"),
    *("F16", "FP16", "BF16", "F32", "Q3_K_M", "Q2_K"),
)
_QUANTISATION = re.compile(r"(?<![A-Z0-9])(?:[IT]?Q\d(?:_[A-Z0-9]{1,3})*|BF16|FP?16|F32|MXFP4)(?![A-Z0-9])")
_SHARD = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")
_NOT_A_LANGUAGE_MODEL = re.compile(r"mmproj|imatrix\.gguf$", re.IGNORECASE)

_DESCRIPTION = ["config.json", "tokenizer.json", "tokenizer_config.json"]
_TEMPLATE = "chat_template.jinja"
_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"


def gguf_file(source: str) -> Path:
    """`source` is the absolute path of a file or folder, `owner/repo`, or `owner/repo:QUANTISATION`."""
    path, wanted = Path(source), ""
    if not path.is_absolute():
        source, _, wanted = source.partition(":")
    elif not path.is_dir():
        if not path.exists():
            raise AntiphonError("bad_settings", "there is no such file or folder")
        return _fetch_gguf(str(path.parent), path.name, hub.list_files(str(path.parent)))
    files = hub.list_files(source)
    if choices := _choices(files):
        return _fetch_gguf(source, _choose(choices, wanted), files)
    if wanted:
        raise AntiphonError("bad_settings", f"it has no GGUF files to choose from; leave out `:{wanted}`")
    return _convert(source, files)


def _choices(files: list[str]) -> dict[str, str]:
    """File names by quantisation, or by their own name if that states none. The plainest name wins a tie."""
    choices: dict[str, str] = {}
    for name in sorted(files, key=lambda name: (len(name), name)):
        if name.endswith(".gguf") and not _NOT_A_LANGUAGE_MODEL.search(name):
            labels = _QUANTISATION.findall(name.upper())
            choices.setdefault(labels[-1] if labels else _shards(name)[0], name)
    return choices


def _choose(choices: dict[str, str], wanted: str) -> str:
    for label in (wanted, wanted.upper()) if wanted else _PREFERRED:
        if label in choices:
            return choices[label]
    if not wanted and len(choices) == 1:
        return next(iter(choices.values()))
    fault = f"it has no `{wanted}`" if wanted else "it has none of the usual quantisations"
    raise AntiphonError("bad_settings", f"{fault}; choose one of {', '.join(sorted(choices))}")


def _shards(name: str) -> list[str]:
    """Every part of a split file, the first of which is the one that llama.cpp must be given."""
    if not (shard := _SHARD.search(name)):
        return [name]
    return [f"{name[: shard.start()]}-{number + 1:05}-of-{shard[2]}.gguf" for number in range(int(shard[2]))]


def _fetch_gguf(source: str, name: str, files: list[str]) -> Path:
    shards = _shards(name)
    _require(shards, files)
    path = hub.fetch(source, shards) / shards[0]
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise AntiphonError("bad_settings", f"{path} is not a GGUF file")
    return path


def _convert(source: str, files: list[str]) -> Path:
    if _WEIGHTS not in files and _INDEX not in files:
        raise AntiphonError("bad_settings", f"it has neither a GGUF file nor {_WEIGHTS}")
    _require(_DESCRIPTION, files)
    small = _DESCRIPTION + [name for name in (_TEMPLATE, _INDEX) if name in files]
    folder = hub.fetch(source, small)
    conversion.check(folder)  # Before gigabytes are downloaded for nothing.
    weights = [_WEIGHTS]
    if _WEIGHTS not in files:
        weights = sorted(set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values()))
    _require(weights, files)

    def convert(folder: Path, target: Path) -> None:
        conversion.convert(folder, weights, target / "model.gguf")

    return cache.converted(hub.fetch(source, small + weights), "llama-1", convert) / "model.gguf"


def _require(names: list[str], files: list[str]) -> None:
    if missing := [name for name in names if name not in files]:
        raise AntiphonError("bad_settings", f"it has no {', '.join(missing)}")
