"""Move the chats of coding agents from the root to their projects' spaces, with all that was made of them.

Paths within a space are those of the root, so most files move unchanged. Notes and the dream's ledger are split.
"""

import json
import posixpath
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from remefs.api.request import Request
from remefs.capture.receipts import parse_receipt
from remefs.capture.rising import Rising, risen_path, rising_in
from remefs.dream import proposals
from remefs.dream.clusters import is_intact
from remefs.dream.ledger import REJECTED
from remefs.dream.note import BACKLINK, RELATED, LastingNote, NoteLine, new_note
from remefs.errors import RemefsError
from remefs.index.reader import Reader
from remefs.journal.changeset import Changeset
from remefs.journal.checkout import Checkout, Edit
from remefs.journal.versions import DELETED
from remefs.journal.waiting import waiting_for_writers
from remefs.layout import DAILY, DIGEST, LEDGER, MARKER, SESSION, holds_kept, is_kept, parent, receipts_path
from remefs.memory.cards import day_index
from remefs.memory.sources import message_key, read_remarks
from remefs.nlp.support import share
from remefs.notes.claims import ACTIVE, FORGOTTEN, SUPERSEDED, Cite, Claim, claim_line
from remefs.notes.header import read_header
from remefs.notes.statements import INDEX_START, cited_paths, link_to
from remefs.spaces import ROOT, Space
from remefs.transcripts.records import working_folder
from remefs.vault.folder import Folder
from remefs.vault.projects import past_project_space
from remefs.vault.space_folders import marker_text

_SAME_WORDS = 0.75
_NO_UNIT = "0" * 12


def sort_spaces(request: Request, dry_run: bool = False) -> dict[str, Any]:
    """How many chats go to each project, and which are left since the project has a chat of that name."""
    app = request.whole
    if not app.vault.spaces_on:
        raise RemefsError("this vault has a spaces/ folder of its own; rename it with `remefs mv`, and sort again")
    if not app.settings.vault_layout.has_card_files:
        raise RemefsError("only a vault with the full layout can be sorted; import the chats into a new vault instead")
    with waiting_for_writers(app.archive, request.by):
        app.archive.recorder.flush()
        sorter = _Sorter(app.vault.folder, app.archive.checkout, app.engine.reader)
        if sorter.chats and not dry_run:
            app.archive.checkout.commit(sorter.edits(), request.by)
    app.spaces.forget()
    return {"projects": Counter(space.name for space in sorter.chats.values()), "left": sorter.left}


class _Sorter:
    """Plans one changeset."""

    def __init__(self, folder: Folder, checkout: Checkout, reader: Reader) -> None:
        self._folder, self._checkout, self._reader = folder, checkout, reader
        self._texts = Changeset(checkout)
        self._made_from: dict[str, list[str]] = defaultdict(list)
        self._renamed: dict[str, str] = {}
        self._risen: dict[str, list[tuple[Rising, Cite]]] = defaultdict(list)
        """By the key of the message that they are from."""
        self._key_homes: dict[str, set[Space]] = defaultdict(set)
        self._kept: set[str] = set()
        """The ids of the claims that the root still has."""
        self._known: set[str] = set()
        """Those of all that it had."""
        self._ended_keys: set[str] = set()
        self.chats: dict[str, Space] = {}
        self.left: list[str] = []
        for path in self._files(SESSION, ".jsonl"):
            with folder.reader(path) as file:
                space = past_project_space(working_folder(file))
            if space and folder.find(space.outer(path)):
                self.left.append(path)
            elif space:
                self.chats[path] = space
        self._homes = dict(self.chats)
        """Of chats and cards."""

    def edits(self) -> list[Edit]:
        for space in set(self.chats.values()):
            if not self._folder.find(space.outer(MARKER)):
                self._texts.write(space.outer(MARKER), marker_text(space.ids[0], project=True))
        self._move_cards()
        moves = []
        for path, space in self.chats.items():
            content = self._checkout.current(path)
            moves += [Edit(space.outer(path), content, None, moved_from=path), Edit(path, DELETED, content.digest)]
            self._move_receipts(path, space)
            self._rise(path, space)
        self._split_notes()
        self._move_proposals()
        self._split_ledger()
        return moves + list(map(self._as_closed_as_its_sources, self._texts.edits()))

    def _files(self, top: str, suffix: str) -> list[str]:
        return sorted(path for path, _ in self._folder.walk(top, holds_kept) if path.endswith(suffix) and is_kept(path))

    def _add(self, path: str, text: str, source: str, start: str = "") -> None:
        old = self._texts.read(path) or start
        self._texts.write(path, old + ("\n" if old and not old.endswith("\n") else "") + text)
        self._made_from[path].append(source)

    def _as_closed_as_its_sources(self, edit: Edit) -> Edit:
        mode = edit.content.mode
        for source in self._made_from.get(edit.path, ()):
            mode &= self._folder.stat(source).st_mode | 0o600
        return replace(edit, content=edit.content._replace(mode=mode))

    def _with_new_names(self, text: str) -> str:
        for old, new in self._renamed.items():
            text = text.replace(old, new).replace(json.dumps(old), json.dumps(new))
        return text

    def _move_cards(self) -> None:
        cards = {}
        for path in self._files(DAILY, ".md"):
            text = self._texts.read(path) or ""
            sources = cited_paths(" ".join(read_header(text.split("\n")).values("source_conversation")))
            if space := next((self.chats[source] for source in sources if source in self.chats), None):
                cards[path], self._homes[path] = text, space
        for path, text in cards.items():
            space, name, copies = self._homes[path], path, 1
            while self._folder.find(space.outer(name)) or (name != path and name in cards):
                name = self._renamed[path] = f"{path.removesuffix('.md')}-{(copies := copies + 1)}.md"
            self._add(space.outer(name), card := self._without_strangers(text, space), path)
            self._texts.write(path, None)
            if INDEX_START in (index := self._texts.read(day := f"{parent(path)}.md") or ""):
                date, there = posixpath.basename(parent(path)), space.outer(day)
                self._texts.write(day, day_index(date, index, {path: None}))
                self._texts.write(there, day_index(date, self._texts.read(there), {name: card}))
                self._made_from[there].append(path)

    def _without_strangers(self, card: str, space: Space) -> str:
        """The names of related notes are made of their words, which may be another project's."""
        lines = card.split("\n")
        for n, line in enumerate(lines[: read_header(lines).lines]):
            if line.startswith("related: ["):
                near = [link_to(path) for path in sorted(cited_paths(line)) if self._homes.get(path) == space]
                lines[n] = f"related: {json.dumps(near, ensure_ascii=False)}"
        return "\n".join(lines)

    def _move_receipts(self, chat: str, space: Space) -> None:
        if text := self._texts.read(path := receipts_path(chat)):
            self._add(space.outer(path), self._with_new_names(text), path)
            self._texts.write(path, None)
            for receipt in filter(None, map(parse_receipt, text.encode(errors="replace").splitlines())):
                for key in receipt.remarks:
                    self._key_homes[key].add(space)

    def _rise(self, chat: str, space: Space) -> None:
        if not (found := rising_in(self._folder, self._reader, chat)):
            return
        with self._folder.reader(chat) as file:
            remarks = {remark.lines[0]: remark for remark in read_remarks(chat, file, self._reader, (0, 1))}
        path = risen_path(space, chat)
        for rising in found:
            if rising.record() not in (self._texts.read(path) or "").split("\n"):
                self._add(path, f"{rising.record()}\n", chat)
            line = (self._texts.read(path) or "").split("\n").index(rising.record()) + 1
            if remark := remarks.get(rising.line):
                key = message_key(rising.time.date() if rising.time else None, "user", rising.text)
                self._risen[remark.key].append((rising, Cite(link_to(path, f"L{line}"), key)))

    def _split_notes(self) -> None:
        notes = [LastingNote(path, self._texts.read(path) or "") for path in self._files(DIGEST, ".md")]
        places = {line: self._places(line.claim) for note in notes for line in note.claims}
        by_id = {line.claim.id: found for line, found in places.items() if line.claim.id}
        for note in notes:
            for line in note.claims:
                self._split_claim(line, places[line], by_id)
        touched = {note.path for note in notes if note.changed}
        for note in notes:
            by_the_dream = note.header.values("writer") == ["dream"]
            is_stale_summary = note.header.values("kind") == ["summary"] and cited_paths(note.text) & touched
            if by_the_dream and ((is_stale_summary and is_intact(note.text)) or (note.changed and _is_empty(note))):
                self._texts.write(note.path, None)
            elif note.changed:
                self._texts.write(note.path, note.text)

    def _places(self, claim: Claim) -> dict[Space, list[Cite]]:
        """Where it belongs, and its evidence there."""
        places: dict[Space, list[Cite]] = {}
        for cite in claim.evidence:
            space = self._homes.get(link.target, ROOT) if (link := cite.target) else ROOT
            places.setdefault(space, []).append(cite)
            for rising, copy in self._risen.get(cite.key, ()) if space else ():
                if share(claim.text, rising.text) >= _SAME_WORDS and copy not in places.setdefault(ROOT, []):
                    places[ROOT].append(copy)
        return places or {ROOT: []}

    def _split_claim(
        self, line: NoteLine, places: dict[Space, list[Cite]], by_id: dict[str, dict[Space, list[Cite]]]
    ) -> None:
        claim, note = line.claim, line.note
        for space, evidence in places.items():
            if not space:
                continue
            moved = replace(claim, evidence=tuple(evidence))
            later = by_id.get(claim.successor, {ROOT: []})
            if claim.status == SUPERSEDED and FORGOTTEN not in claim.tags and not later.keys() & {space, ROOT}:
                moved = replace(moved, status=ACTIVE, until=None, successor="")  # Another project's rule had ended it.
            for cite in evidence:
                self._key_homes[cite.key].add(space)
            self._add_claim(space.outer(note.path), line.text if moved == claim else claim_line(moved), line)
        self._known.add(claim.id)
        if ROOT not in places:
            note.remove(line)
            return
        self._kept.add(claim.id)
        if len(places) > 1:
            line.rewrite(replace(claim, evidence=tuple(places[ROOT])))
            if claim.status != ACTIVE:
                self._ended_keys.update(cite.key for cite in places[ROOT])

    def _add_claim(self, path: str, text: str, line: NoteLine) -> None:
        kind = next(iter(line.note.header.values("kind")), "topic")
        there = LastingNote(path, self._texts.read(path) or new_note(line.note.name, kind))
        if line.claim.id and f" ^{line.claim.id}" in there.text:
            return
        there.add(self._with_new_names(text))
        self._texts.write(path, there.text)
        self._made_from[path].append(line.note.path)

    def _move_proposals(self) -> None:
        for path in self._files(proposals.FOLDER, ".json"):
            proposal = proposals.parse_proposal(text := self._texts.read(path) or "")
            homes = {self._homes.get(source, ROOT) for source in proposal.unit.sources} if proposal else set()
            if len(homes) == 1 and (space := homes.pop()) and not self._folder.find(space.outer(path)):
                self._add(space.outer(path), self._with_new_names(text), path)
                self._texts.write(path, None)

    def _split_ledger(self) -> None:
        """So what was corrected, rejected or deleted does not come back, in a project or by rising."""
        if not (text := self._texts.read(LEDGER)):
            return
        first, *rows = text.splitlines()
        kept, moved = [first], defaultdict[Space, list[str]](list)
        for row in rows:
            outcome, keys = "".join(row.split()[1:2]), [word[1:] for word in row.split()[2:]]
            for space in {space for key in keys for space in self._key_homes.get(key, ())}:
                moved[space].append(f"{row}\n")
            if outcome in self._kept or not keys or not all(key in self._key_homes for key in keys):
                kept.append(row)
            if outcome == REJECTED or (outcome.startswith("c") and outcome not in self._known):
                self._ended_keys.update(copy.key for key in keys for _, copy in self._risen.get(key, ()))
        risen = {copy.key for found in self._risen.values() for _, copy in found}
        kept += [f"{_NO_UNIT} {REJECTED} +{key}" for key in sorted(self._ended_keys & risen)]
        self._texts.write(LEDGER, "".join(f"{row}\n" for row in kept))
        for space, lines in moved.items():
            self._add(space.outer(LEDGER), "".join(lines), LEDGER, start=first)


def _is_empty(note: LastingNote) -> bool:
    texts = (line.text.strip() for line in note.lines[note.header.lines :])
    return all(not text or text == RELATED or text.startswith(BACKLINK) for text in texts)
