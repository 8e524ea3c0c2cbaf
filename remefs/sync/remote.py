"""Which store a `remote=` names."""

from pathlib import Path

from remefs_backends.folder import FolderStore
from remefs_backends.store import Store


def open_store(remote: str) -> Store:
    if remote.startswith("s3://"):
        from remefs_backends.s3 import S3Store  # boto3 is slow to import and takes memory.

        return S3Store(remote)
    return FolderStore(Path(remote))
