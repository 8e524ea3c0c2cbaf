"""The changes that wait for a person: list them, show each as a diff, accept or reject them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from remefs.config.formats import NewerFormat
from remefs.dream import proposals
from remefs.dream.decisions import CORRECT, CORROBORATE, Decision, JudgeContext
from remefs.dream.digest import Digest
from remefs.dream.dream import DreamParts
from remefs.dream.ledger import PASSED, REJECTED, DreamLedger
from remefs.dream.note import NoteLine
from remefs.dream.proposals import Proposal
from remefs.dream.revising import Reviser, Revision
from remefs.dream.rule_judge import RuleJudge
from remefs.dream.rules import governed
from remefs.dream.units import Unit
from remefs.dream.upkeep import keep_within
from remefs.errors import Conflict, RemefsError
from remefs.journal.changeset import Changeset
from remefs.memory.skills.bank import Bank
from remefs.memory.skills.proposal import SkillProposal, parse_skill_proposal, stamp
from remefs.nlp.wording import wording
from remefs.notes.claims import SUPERSEDED, without_comment
from remefs.search.query import standing_mask
from remefs.vault.changes import Author


@dataclass(frozen=True, slots=True)
class Pending:
    """A proposal as it is shown to a person."""

    name: str
    text: str
    action: str
    why: str
    evidence: tuple[str, ...]
    paths: tuple[str, ...]
    """The notes that it would change."""
    diff: str
    version: str = ""
    """Changes when what it would add or remove does."""


class Review:
    """The proposals that wait for a person."""

    def __init__(self, parts: DreamParts, today: Callable[[], date]) -> None:
        self._folder, self._archive, self._settings = parts.folder, parts.archive, parts.settings
        self._digest = parts.digest
        self._judge = RuleJudge(parts.language)  # A person's decision must not wait for a chat model.
        self._today = today

    def names(self) -> list[str]:
        found = (entry.name.removesuffix(".json") for entry in self._folder.entries(proposals.FOLDER))
        return sorted(filter(proposals.NAME.fullmatch, found))

    def show(self, name: str) -> Pending:
        changeset = Changeset(self._archive.checkout)
        try:
            proposal = self._read(name, changeset)
        except NewerFormat as error:
            return Pending(name, "(from a later release)", "none", str(error), (), (), "")
        if proposal is None:
            return Pending(name, "(damaged)", "reject", "its file cannot be read, so reject it", (), (), "")
        if isinstance(proposal, SkillProposal):
            changeset.write(path := Bank(self._folder).path_of(proposal.skill), proposal.file)
            text = f"{'Change' if proposal.replaces else 'Add'} the skill {proposal.skill}."
            diff = changeset.diff([path])
            return Pending(name, text, "skill", proposal.why, (), (path,), diff, self._version(changeset))
        self._apply(proposal, self._digest(changeset))
        unit, paths = proposal.unit, changeset.paths
        links, diff = tuple(cite.link for cite in unit.evidence), without_comment(changeset.diff(paths))
        action, why = proposal.decision.action, proposal.decision.doubt
        return Pending(name, unit.text, action, why, links, tuple(paths), diff, self._version(changeset))

    def decide(self, name: str, by: Author, *, accept: bool, version: str | None = None) -> str:
        """Raises `Moved` if a note is being edited, and `Conflict` if the diff to accept is not that of `version`."""
        changeset = Changeset(self._archive.checkout)
        proposal, said = self._read(name, changeset), f"Rejected {name}."
        digest = self._digest(changeset)
        if isinstance(proposal, SkillProposal):
            if accept:
                said = self._adopt(name, proposal, changeset)
                self._refuse_unseen(name, changeset, version)
        elif proposal:
            ledger, outcome = DreamLedger(changeset), REJECTED
            if accept:
                revision = self._apply(proposal, digest)
                self._refuse_unseen(name, changeset, version)
                outcome = revision.line.claim.id or PASSED
                said = f"Accepted {name}: {revision.verb} “{revision.line.claim.text}” in {revision.line.note.path}."
                old = digest.note(proposal.target[0]) if proposal.target else None
                if old and old is not revision.line.note and digest.is_shared(old):
                    said += f" To share it with the spaces below, write it in {old.path}."
            ledger.note(proposal.unit, outcome)
            ledger.save()
        elif accept:
            raise RemefsError(f"{proposals.path_of(name)} is damaged; reject it")
        for path in changeset.paths:  # Its card and its evidence may have gone by now.
            digest.provenance.add(path, [proposals.path_of(name)])
        changeset.write(proposals.path_of(name), None)
        author = by._replace(program=f"{by.program}: {'accept' if accept else 'reject'} {name}")
        with self._archive.taking_in:
            changeset.commit(author, digest.provenance)
        return said + "\n"

    def _version(self, changeset: Changeset) -> str:
        """Of the lines as they are shown, so that it tells nothing of what a mask hides."""
        shown = standing_mask(self._settings).in_diff(without_comment(changeset.diff(changeset.paths)))
        changed = [line for line in shown.split("\n") if line.startswith(("+", "-"))]
        return "v" + hashlib.sha256(ascii(changed).encode()).hexdigest()[:12]

    def _refuse_unseen(self, name: str, changeset: Changeset, version: str | None) -> None:
        if version is not None and version != self._version(changeset):
            raise Conflict(f"the notes have changed since {name} was shown, so nothing was applied; look at it again")

    def _adopt(self, name: str, proposal: SkillProposal, changeset: Changeset) -> str:
        bank = Bank(self._folder)
        path = bank.path_of(proposal.skill)
        if stamp(bank.skills.get(proposal.skill)) != proposal.replaces or path in bank.problems:
            raise RemefsError(f"{path} has been edited since {name} was tried against it; reject {name}")
        changeset.write(path, proposal.file)
        return f"Accepted {name}: the skill {proposal.skill} is in {path}."

    def _read(self, name: str, changeset: Changeset) -> Proposal | SkillProposal | None:
        text = changeset.read(proposals.path_of(name)) if proposals.NAME.fullmatch(name) else None
        if text is None:
            raise RemefsError(f"nothing named {name[:40]!r} waits for review; see `remefs review`")
        return proposals.parse_proposal(text) or parse_skill_proposal(text)

    def _apply(self, proposal: Proposal, digest: Digest) -> Revision:
        unit, decision = replace(proposal.unit, trusted=True, echo=False), proposal.decision
        target = digest.find(*proposal.target) if proposal.target else None
        reviser = Reviser(digest, self._today())
        # The same words, or a rival that waited beside it, may have been accepted meanwhile.
        same = (x for x in digest.recall(unit.text, 4) if x.claim.status != SUPERSEDED and x.claim.trusted)
        if twin := next((line for line in same if wording(line.claim.text) == wording(unit.text)), None):
            decision, target = replace(decision, action=CORROBORATE), twin
        elif not target and proposal.unit.trusted and (rival := self._rival(digest, unit, decision)):
            decision, target = replace(decision, action=CORRECT), rival
        decision = reviser.aimed_at(target, unit, decision)
        revision = reviser.apply(unit, replace(decision, confidence=max(decision.confidence, 0.9)))
        list(keep_within(digest, self._settings.memory_budget))
        digest.save()
        return revision

    def _rival(self, digest: Digest, unit: Unit, decision: Decision) -> NoteLine | None:
        """A claim of the dream's that the words contradict, where the rules let the newer one win."""
        (found,) = self._judge.decide([unit], JudgeContext(digest))
        found = governed(unit, replace(found, place=decision.place), self._settings)
        line = found.target if found.action == CORRECT and isinstance(found.target, NoteLine) else None
        return line if line and not line.claim.protected else None
