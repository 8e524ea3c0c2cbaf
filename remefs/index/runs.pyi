from collections.abc import Iterable

class Runs:
    def __init__(self, runs: Iterable[bytes] = ()) -> None: ...
    def add(self, run: bytes) -> None: ...
    def find(self, text: bytes, most: int = 0) -> list[tuple[int, bytes]]:
        """Each run in the codes, after the number of codes before it. In order, and at one place the longest first.

        With `most`, no run is given more often than that.
        """
