"""A change that waits for a person, as a synced file. It is applied to the notes as they are when it is accepted."""

import dataclasses
import itertools
import json
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from remefs.config.formats import refuse_newer
from remefs.dream.decisions import ACTIONS, REFINE, ClaimPlace, Decision
from remefs.dream.digest import AREAS
from remefs.dream.note import NoteLine
from remefs.dream.units import Unit
from remefs.layout import DREAMS, is_safe
from remefs.notes.claims import Cite, holds_claims
from remefs.notes.statements import KINDS
from remefs.patterns import regex

FOLDER = f"{DREAMS}/review"
NAME = regex(r"r[0-9a-f]{12}")
_NO_SIDE_EFFECTS: dict[str, Any] = {"also_ends": (), "challenges": (), "closes": ()}
"""A person accepts the one change that a proposal names."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """A decision that a person must accept first."""

    unit: Unit
    decision: Decision
    """Without its target, which is found again by `target`."""
    target: tuple[str, str, str] | None
    """The claim's note, its id, and its words if it has no id."""

    @property
    def name(self) -> str:
        return f"r{self.unit.key}"

    @property
    def sources(self) -> list[str]:
        """The files that its words come from."""
        return [*self.unit.sources, *(self.target or ())[:1]]

    def text(self) -> str:
        row = {"format": 1, **dataclasses.asdict(self)}
        return json.dumps(row, ensure_ascii=False, default=str) + "\n"


def path_of(name: str) -> str:
    return f"{FOLDER}/{name}.json"


def propose(unit: Unit, decision: Decision) -> Proposal:
    line = decision.target if isinstance(decision.target, NoteLine) else None
    target = (line.note.path, line.claim.id, "" if line.claim.id else line.claim.text) if line else None
    return Proposal(unit, replace(decision, target=None, **_NO_SIDE_EFFECTS), target)


def parse_proposal(text: str) -> Proposal | None:
    """None if it is damaged. Raises `NewerFormat`."""
    try:
        row: dict[str, Any] = json.loads(text)
        refuse_newer("a proposal", row["format"], 1)
        said, decided, at = row["unit"], row["decision"], row["decision"]["place"]
        cites = tuple(Cite(**cite) for cite in said["evidence"])
        unit = Unit(**said | {"tags": tuple(said["tags"]), "evidence": cites, "day": date.fromisoformat(said["day"])})
        relations = tuple((a, b, c) for a, b, c in at["relations"])
        place = ClaimPlace(**at | {"tags": tuple(at["tags"]), "relations": relations})
        path, claim_id, words = map(str, row["target"] or ("", "", ""))
        decision = Decision(**decided | {"place": place, "target": None} | _NO_SIDE_EFFECTS)
        if row["format"] != 1 or not _is_sound(unit, decision) or (path and not (is_safe(path) and holds_claims(path))):
            return None
        return Proposal(unit, decision, (path, claim_id, words) if path else None)
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _is_sound(unit: Unit, decision: Decision) -> bool:
    """Raises `TypeError` or `ValueError` if a field has the wrong type."""
    place, cites = decision.place, [(cite.link, cite.key) for cite in unit.evidence]
    of_unit = unit.key, unit.text, unit.topic, unit.speaker, unit.box, unit.card, *unit.tags
    of_decision = decision.text, decision.doubt, place.subject, place.kind, *place.tags
    joined = "".join(itertools.chain(of_unit, of_decision, *place.relations, *cites))
    joined.encode()  # A lone surrogate could not be written to a note.
    known = unit.kind in KINDS and place.area in AREAS and decision.action in ACTIONS
    whole = bool(unit.text and unit.evidence and (decision.text or decision.action != REFINE))
    return known and whole and "\n" not in joined and 0 <= decision.confidence <= 1 and unit.minute >= 0
