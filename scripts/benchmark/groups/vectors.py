"""The mount with its default local model, once every passage is embedded."""

from collections.abc import Iterator
from fractions import Fraction

from .. import live
from ..bench import Bench
from ..report import Row
from ..system import BenchError, progress


def measure(bench: Bench) -> Iterator[Row]:
    _require_vectors(bench)
    vault = bench.kept / "vault-with-vectors"
    # A daemon that did the embedding holds other memory than one that loaded its results.
    kind = "vectors (kept vault)" if vault.exists() else "vectors"
    with bench.remefs.mount(bench.copy_of_notes(vault), bench.scratch / "mnt") as mount:
        progress("waiting for vectors; 10,000 new notes take about 15 minutes")
        mount.wait()
        yield from live.rows(bench, mount, kind, live.Targets(Fraction("0.10"), Fraction(1, 4), memory_mib=600))


def _require_vectors(bench: Bench) -> None:
    """Without its model remefs answers on keywords, whose times must not pass for those of vectors."""
    with bench.remefs.mount(bench.scratch / "probe", bench.scratch / "mnt") as mount:
        (mount.point / "probe.md").write_text("The physician prescribed medication.\n")
        mount.wait()
        if "prescribed medication" not in mount.search("doctor gave medicine"):
            raise BenchError("a paraphrase was not found, so vectors are not in use; see `remefs doctor`")
