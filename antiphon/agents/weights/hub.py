"""Lists and downloads a model's files, whether its source is a folder or a repository on the Hugging Face hub."""

import sys
from collections.abc import Sequence
from pathlib import Path

import httpx2
from huggingface_hub import hf_hub_download, list_repo_files
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled

from antiphon.agents.errors import AntiphonError


def list_files(source: str) -> list[str]:
    """`source` is an absolute path or a repository's name."""
    if (folder := Path(source)).is_absolute():
        if not folder.is_dir():
            raise AntiphonError("bad_settings", f"there is no folder {folder}")
        return sorted(file.name for file in folder.iterdir())
    try:
        return list_repo_files(source)
    except HFValidationError:
        raise AntiphonError("bad_settings", "it is neither a path that exists nor a name like `owner/model`") from None
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = "check the name, and set HF_TOKEN if it is private" if status < 429 else "try again later"
        raise AntiphonError("bad_settings", f"the hub answered {status}; {advice}") from None
    except (httpx2.TransportError, OfflineModeIsEnabled) as error:
        raise AntiphonError("bad_settings", f"the hub could not be reached ({error})") from None


def fetch(source: str, names: Sequence[str]) -> Path:
    """A folder that holds those files. The hub's client moves a file into place only once it is whole."""
    if Path(source).is_absolute():
        return Path(source)
    print(f"Fetching {source}", file=sys.stderr)
    paths = [Path(hf_hub_download(source, name)) for name in names]
    return paths[0].parents[names[0].count("/")]
