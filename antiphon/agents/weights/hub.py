"""Lists and downloads a model's files, whether its source is a folder or a repository on the Hugging Face hub."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
)
from huggingface_hub.file_download import repo_folder_name

from antiphon.agents.errors import AntiphonError

_LISTING_S = 60


def list_files(source: str) -> list[str]:
    """`source` is an absolute path or a repository's name."""
    if (folder := Path(source)).is_absolute():
        if not folder.is_dir():
            raise AntiphonError("bad_settings", f"there is no folder {folder}")
        return sorted(file.name for file in folder.iterdir())
    with _explained():
        # `list_repo_files` has no deadline, and tries an unreachable hub for 23 s before it says so.
        return [file.rfilename for file in model_info(source, timeout=_LISTING_S).siblings or []]


def fetch(source: str, names: Sequence[str]) -> Path:
    """A folder that holds those files. The hub's client moves a file into place only once it is whole."""
    if Path(source).is_absolute():
        return Path(source)
    with _explained():
        if absent := [name for name in names if not isinstance(try_to_load_from_cache(source, name), str)]:
            # The client's progress bars name only the file.
            print(f"Fetching {', '.join(absent)} from {source}", file=sys.stderr)
        _remove_abandoned_downloads(source)
        paths = [Path(hf_hub_download(source, name)) for name in names]
    return paths[0].parents[names[0].count("/")]


def _remove_abandoned_downloads(source: str) -> None:
    """The hub's client neither resumes nor removes what a killed download left. A live one holds its file's lock."""
    root, repository = Path(constants.HF_HUB_CACHE), repo_folder_name(repo_id=source, repo_type="model")
    for file in (root / repository / "blobs").glob("*.incomplete"):
        lock = root / ".locks" / repository / f"{file.name.partition('.')[0]}.lock"
        with contextlib.suppress(OSError), FileLock(lock, blocking=False):
            file.unlink()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HFValidationError:
        raise AntiphonError("bad_settings", "it is neither a path that exists nor a name like `owner/model`") from None
    except GatedRepoError:
        raise AntiphonError("bad_settings", "it is gated; accept its terms on the hub, and set HF_TOKEN") from None
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = "check the name, and set HF_TOKEN if it is private" if status < 429 else "try again later"
        raise AntiphonError("bad_settings", f"the hub answered {status}; {advice}") from None
    except LocalEntryNotFoundError as error:
        raise AntiphonError("bad_settings", f"the hub did not serve a file ({error.__cause__ or error})") from None
    except (httpx2.TransportError, OfflineModeIsEnabled) as error:
        raise AntiphonError("bad_settings", f"the hub could not be reached ({error})") from None
