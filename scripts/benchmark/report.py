"""Rows of figures, their targets, and the Markdown that shows them."""

import os
import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

Unit = Literal["s", "MiB", "%", "count", "/s"]


@dataclass(frozen=True)
class Peer:
    name: str
    value: float


@dataclass(frozen=True)
class Row:
    """One measure, where lower is better. `target` caps the ratio to `peer`, or `ours` if there is no peer."""

    measure: str
    ours: float
    peer: Peer | None = None
    target: Fraction | None = None
    unit: Unit = "s"
    at_least: bool = False
    """Higher is better, and `target` is a floor."""

    def cells(self) -> list[str]:
        ours = _amount(self.ours, self.unit)
        if self.peer:
            judged = self.ours / self.peer.value
            peer = f"{self.peer.name} {_amount(self.peer.value, self.unit)}"
            ratio, limit = f"{judged:.3f}", f"{float(self.target or 0):.3g}"
        else:
            judged, peer, ratio, limit = self.ours, "", "", _amount(float(self.target or 0), self.unit)
        if self.target is None:
            return [self.measure, ours, peer, ratio, "", ""]
        sign, met = ("≥", judged >= self.target) if self.at_least else ("≤", judged <= self.target)
        return [self.measure, ours, peer, ratio, f"{sign} {limit}", "yes" if met else "**no**"]


def _amount(value: float, unit: Unit) -> str:
    if unit == "MiB":
        return f"{value:.0f} MiB"
    if unit == "count":
        return f"{value:,.0f}"
    if unit == "/s":
        return f"{value:,.0f} a second"
    if unit == "%":
        return f"{value:.2f}%"
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.2f} s"


def markdown(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body))


def speed_table(rows: Iterable[Row]) -> str:
    return markdown(["measure", "remefs", "peer", "ratio", "target", "met?"], (row.cells() for row in rows))


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "unnamed CPU")
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"Hardware: {len(os.sched_getaffinity(0))} cores of {model} ({platform.machine()}), {gib:.0f} GiB of memory, "
        f"Linux {platform.release()}, Python {platform.python_version()}."
    )
