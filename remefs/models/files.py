"""Find a model's files in a folder, in the Hugging Face cache, or on the hub."""

import os
from collections.abc import Sequence
from pathlib import Path

from remefs.errors import ModelUnavailable, cause


def model_file(model: str, choices: Sequence[str], download: bool) -> Path:
    """The first of `choices` that the model has. What is on disk wins, so a known model needs no network."""
    folder = Path(model).expanduser()
    if model.startswith(("/", "~", ".")):
        found = next((folder / name for name in choices if (folder / name).is_file()), None)
        if found is None:
            raise ModelUnavailable(f"the model folder {folder} has no {' or '.join(choices)}")
        return found
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, RemoteEntryNotFoundError

    try:
        for name in choices:
            if isinstance(cached := try_to_load_from_cache(model, name), str):
                return Path(cached)
        for name in choices if download else ():
            try:
                return Path(hf_hub_download(model, name))
            except EntryNotFoundError as error:
                # A mirror's plain 404 is reported as if the network were down.
                response = getattr(error.__cause__ or error, "response", None)
                if not isinstance(error, RemoteEntryNotFoundError) and getattr(response, "status_code", 0) != 404:
                    raise
    except Exception as error:  # The hub's client lets through whatever its HTTP library raises.
        raise ModelUnavailable(f"cannot fetch {model} from huggingface.co: {cause(error)}") from error
    if not download:
        raise ModelUnavailable(f"{model} is not downloaded yet; `remefs wait` fetches it")
    raise ModelUnavailable(f"{model} has no {' or '.join(choices)}")
