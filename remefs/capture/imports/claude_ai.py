"""The conversations, projects and memories of a Claude.ai export."""

import hashlib
import io
import json
from collections.abc import Iterator
from typing import Any

from remefs.capture.imports.copies import Report, counted, masked_lines
from remefs.capture.imports.memories import Found, Memories, OwnedFile, Owner, moment, points, remembered
from remefs.layout import ATTACHMENTS, IMPORTED_CHATS, IMPORTED_DOCUMENTS
from remefs.memory.cards import slug
from remefs.notes.credentials.hiding import hide
from remefs.patterns import regex
from remefs.spaces import Space
from remefs.transcripts.formats.claude_ai import ClaudeAi
from remefs.transcripts.messages import Record
from remefs.transcripts.reading import read_messages
from remefs.transcripts.turns import objects

KEYS = ("chat_messages", "prompt_template", "conversations_memory", "project_memories", "memory_files")
_MARK = regex(r"\[(stated|inferred|observed)\] ")


def is_claude_ai(data: Any) -> bool:
    return any(map(_is_known, data if isinstance(data, list) else [data]))


def in_claude_ai(data: Any, saved: float, report: Report, pass_over: Report, *, of_a_team: bool) -> Iterator[Found]:
    """`saved` is the file's time. In a team's export, each account's chats and memories get a space."""
    items = data if isinstance(data, list) else [data]
    of_a_team = of_a_team or len({_account(item) for item in objects(items)} - {""}) > 1
    for number, item in enumerate(items, 1):
        if not _is_known(item):
            report(f"item {number}: it is no conversation, project or memory")
            continue
        owner = Owner(Space.named([f"claude-ai-{_account(item)[:200] or 'unknown'}"])) if of_a_team else Owner()
        if "chat_messages" in item:
            yield from _conversation(item, number, owner, report, pass_over)
        elif "prompt_template" in item:
            yield from _project(item, report)
        else:
            yield from _memories(item, owner, saved, report)


def _is_known(item: Any) -> bool:
    # Other programs have a `prompt_template` too.
    return isinstance(item, dict) and any(key in item and (key != "prompt_template" or "docs" in item) for key in KEYS)


def _account(item: Record) -> str:
    account = item.get("account")
    return str((account.get("uuid") if isinstance(account, dict) else item.get("account_uuid")) or "")


def _project_owner(uuid: Any) -> Owner:
    """By its id alone, since its name and its memory come in different files."""
    return Owner(Space.named([f"claude-ai-{str(uuid)[:200]}"]), is_project=True)


def _conversation(chat: Record, number: int, owner: Owner, report: Report, pass_over: Report) -> Iterator[Found]:
    title = hide.text(str(chat.get("name") or "chat"))
    place, thread = f"conversation {number} ({title[:60]})", ClaudeAi().thread(chat) or []
    digest = hashlib.sha256(str(chat.get("uuid") or chat.get("created_at")).encode(errors="replace")).hexdigest()[:8]
    name = f"claude-ai/{slug(title)}-{digest}"
    folder = f"{ATTACHMENTS}/{name}"
    if chat.get("project_uuid") and not owner.space:
        owner = _project_owner(chat["project_uuid"])
    if said := [record for record, _ in thread if read_messages(record, None)]:
        lines = (f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="replace") for record in said)
        yield OwnedFile(f"{IMPORTED_CHATS}/{name}.jsonl", masked_lines(lines, report), owner=owner)
    else:
        report(f"{place}: no message in it can be read")
    taken = {id(message) for _, message in thread}
    messages = list(enumerate(chat["chat_messages"], 1)) if isinstance(chat["chat_messages"], list) else []
    if others := [n for n, message in messages if isinstance(message, dict) and id(message) not in taken]:
        pass_over(f"{place}, {counted(others, 'message')}: not on the branch that the conversation ended on")
    if damaged := [n for n, message in messages if not isinstance(message, dict) or not message.get("sender")]:
        report(f"{place}, {counted(damaged, 'message')}: damaged")
    for _, message in thread:
        attached = {str(file.get("file_name")): file for file in objects(message.get("files"))}
        files = objects(message.get("attachments"))
        files += [attached[key] for key in sorted(attached.keys() - {str(file.get("file_name")) for file in files})]
        for file in files:
            yield from _document(folder, file.get("file_name"), file.get("extracted_content"), owner, place, report)
        if any(block.get("name") == "artifacts" for block in objects(message.get("content"))):
            pass_over(f"{place}: an artifact")


def _document(folder: str, name: Any, text: Any, owner: Owner, place: str, report: Report) -> Iterator[OwnedFile]:
    name = hide.text(str(name or "pasted"))
    if isinstance(text, str) and text.strip():
        data = io.BytesIO(hide.text(text).encode(errors="replace"))
        yield OwnedFile(f"{folder}/{slug(name)}.txt", data, owner=owner)
    else:
        report(f"{place}, file {name[:80]}: the export does not have its text")


def _project(project: Record, report: Report) -> Iterator[Found]:
    name = hide.text(str(project.get("name") or "project"))
    place, owner = f"project {name[:60]}", _project_owner(project.get("uuid") or name)
    if project.get("is_starter_project"):
        report(f"{place}: it is Claude.ai's own example")
        return
    when = moment(project.get("updated_at") or project.get("created_at"))
    day, stamp = (when.date(), when.timestamp()) if when else (None, 0)
    items = remembered(f"The project is {name}. {project.get('description') or ''}", day)
    for point in points(str(project.get("prompt_template") or ""), lambda what: report(f"{place}, {what}")):
        items += remembered(point, day, "preference")
    yield Memories("Claude.ai project", "instructions", stamp, items, owner)
    for doc in objects(project.get("docs")):
        yield from _document(
            f"{IMPORTED_DOCUMENTS}/claude-ai", doc.get("filename"), doc.get("content"), owner, place, report
        )


def _memories(memory: Record, owner: Owner, saved: float, report: Report) -> Iterator[Memories]:
    parts = [("conversations", memory.get("conversations_memory"), None, owner)]
    parts += [(str(f.get("path")), f.get("content"), f.get("updated_at"), owner) for f in objects(memory.get(KEYS[4]))]
    if isinstance(projects := memory.get("project_memories"), dict):
        # In a team, what Claude remembers of a project is still one person's.
        for uuid, text in projects.items():
            own = Owner(owner.space.child(uuid[:200] or "project")) if owner.space else _project_owner(uuid)
            parts.append((f"project {uuid}", text, None, own))
    elif projects:
        report("project_memories: it is no JSON object")
    for part, text, updated, whose in parts:
        if isinstance(text, str):
            when, items = moment(updated), []
            for point in points(text, lambda what, part=part: report(f"memory {part}, {what}")):  # type: ignore[misc]
                kind = "implied-preference" if (mark := _MARK.match(point)) and mark[1] != "stated" else ""
                items += remembered(point[mark.end() if mark else 0 :], when.date() if when else None, kind)
            stamp = when.timestamp() if when else saved
            yield Memories("Claude.ai", f"{_account(memory)} {part}", stamp, items, whose)
        elif text:
            report(f"memory {part}: it is no text")
