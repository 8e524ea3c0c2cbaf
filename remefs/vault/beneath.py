"""Open a path under a folder without following any symlink on the way."""

import ctypes
import errno
import os
import struct
import sys

FOLDER_FLAGS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY

_OPENAT2 = ctypes.c_long(437)  # The same on every architecture.
_NO_SYMLINKS, _BENEATH = 0x04, 0x08
_HOW = struct.Struct("QQQ")
_HOW_SIZE = ctypes.c_size_t(_HOW.size)
_syscall = ctypes.CDLL(None, use_errno=True).syscall


def _in_one_call(root: int, path: str, flags: int, mode: int) -> int:
    how = _HOW.pack(flags | os.O_CLOEXEC, mode & 0o7777 if flags & os.O_CREAT else 0, _NO_SYMLINKS | _BENEATH)
    fd: int = _syscall(_OPENAT2, root, os.fsencode(path), how, _HOW_SIZE)
    if fd >= 0:
        return fd
    code = ctypes.get_errno()
    if code in (errno.ENAMETOOLONG, errno.EAGAIN, errno.EINTR, errno.ELOOP):
        return _step_by_step(root, path, flags, mode)
    raise OSError(code, os.strerror(code), path)


def _step_by_step(root: int, path: str, flags: int, mode: int) -> int:
    *folders, name = path.split("/")
    fd = root
    try:
        for folder in folders:
            outer, fd = fd, os.open(folder, FOLDER_FLAGS | os.O_NOFOLLOW, dir_fd=fd)
            if outer != root:
                os.close(outer)
        return os.open(name, flags | os.O_NOFOLLOW, mode, dir_fd=fd)
    finally:
        if fd != root:
            os.close(fd)


def _has_openat2() -> bool:
    """Linux has it from 5.6, and some sandboxes take it away."""
    if sys.platform != "linux":
        return False
    _syscall(_OPENAT2, -1, b"", None, ctypes.c_size_t(0))
    return ctypes.get_errno() == errno.EINVAL


open_beneath = _in_one_call if _has_openat2() else _step_by_step
