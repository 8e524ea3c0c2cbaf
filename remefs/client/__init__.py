"""The Python API."""

from remefs.errors import refuse_windows

refuse_windows()
