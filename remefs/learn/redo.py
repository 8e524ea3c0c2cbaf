"""`remefs dream --redo`: capture and dream again on a scratch copy, and give the vault the difference as one change."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Mapping

from remefs.capture.pipeline import CaptureOutcome
from remefs.capture.receipts import Receipt
from remefs.config.settings import load_settings
from remefs.dream.redo import Redo
from remefs.errors import RemefsError, Unreadable
from remefs.layout import DAILY, DREAMS, RECEIPTS, SOURCES, holds_kept, holds_memory, is_in, is_kept, is_safe, parent
from remefs.learn.sandbox import Sandbox, open_sandbox
from remefs.memory.cards import seals_in
from remefs.memory.sources import is_source
from remefs.memory.token_budget import TokenBudget
from remefs.nlp.wording import wording
from remefs.notes.claims import ACTIVE, SUPERSEDED, Claim, holds_claims
from remefs.notes.encoding import decode, one_line
from remefs.rpc.connection import Connection
from remefs.vault.changes import this_process
from remefs.vault.folder import ABSENT

_SHOWN = 15


def redo_claims(vault: Connection, options: Mapping[str, str], *, dry_run: bool) -> str:
    """Returns the report. If it raises `RemefsError`, the vault is as it was."""
    access = vault.call("status")["access"]
    if access["folders"] or not (access["write"] or dry_run):
        raise RemefsError(
            "a redo rewrites claims all over the vault, so it cannot run with only= or on a read-only one"
        )
    erasures = vault.call("erasures")
    settings = load_settings(vault.home.root, vault.home.remembered_options() | dict(options))
    budget = TokenBudget(vault.home.local / "spent.json", settings.daily_tokens)
    left = {"daily_tokens": str(max(0, settings.daily_tokens - budget.today().tokens))}
    with open_sandbox(vault.home.root, dict(options) | left, owner=vault) as sandbox:
        before = _derived_files(sandbox)
        try:
            report = vault.call("mask", text=_redo(sandbox))
        except RemefsError as error:
            raise RemefsError(f"the redo could not finish, so nothing was changed: {error}") from None
        finally:
            if (spent := sandbox.app.memory.token_budget.today()).calls:
                budget.add(spent)
        after = _derived_files(sandbox)
        changed = {path: before.get(path) for path in before | after if before.get(path) != after.get(path)}
        if vault.space:  # The copy is a root, whose days' notes list its cards. A space's do not.
            changed = {path: was for path, was in changed.items() if parent(path) != DAILY}
        if dry_run:
            return f"{report}\nThis was a dry run: nothing was written.\n"
        change = vault.change("adopt_redo", scratch=str(sandbox.app.home.root), read=changed, erased_before=erasures)
    return f"{report}\n`remefs undo {change}` takes it back.\n" if change else "A redo changes nothing.\n"


def _redo(sandbox: Sandbox) -> str:
    app, by = sandbox.app, this_process("remefs dream")
    redo = Redo(app.dream_runner.parts, by, has_chat_model=app.memory.chat is not None)
    before = redo.claims()
    redo.unmake()
    sandbox.settle()
    _capture_again(sandbox)
    redo.shield()
    sandbox.settle()
    if paused := app.dream_runner.dream(by).paused:
        raise RemefsError(paused)
    sandbox.settle()
    redo.tidy()
    return _report(before, redo.claims(), app.dream_runner.waiting())


def _capture_again(sandbox: Sandbox) -> None:
    folder, capture = sandbox.app.vault.folder, sandbox.app.capture_worker.capture

    def was_edited(receipt: Receipt) -> bool:
        """New cards would bring back a statement that a person has deleted or rewritten."""
        try:
            cards = {card: seals_in(decode(folder.read(card))) for card, _, _ in receipt.statements if is_safe(card)}
        except (*ABSENT, Unreadable):
            return True
        return any(seal not in cards.get(card, ()) for card, seal, _ in receipt.statements)

    capture.receipts.refresh()
    capture.look_for_moved()
    for source in sorted(path for top in SOURCES for path, _ in folder.walk(top, holds_memory) if is_source(path)):
        with contextlib.suppress(Unreadable):
            capture.run(source, CaptureOutcome(), lambda: None, redo=True, spares=was_edited)


def _derived_files(sandbox: Sandbox) -> dict[str, str]:
    """The hash of each file that capture or a dream may write."""
    folder, layout = sandbox.app.vault.folder, sandbox.app.settings.vault_layout
    return {
        path: hashlib.sha256(folder.read(path)).hexdigest()
        for path, _ in folder.walk("", holds_kept)
        if is_kept(path) and (holds_claims(path) or layout.is_daily(path) or is_in(path, DAILY, DREAMS, RECEIPTS))
    }


def _report(before: list[Claim], after: list[Claim], waiting: int) -> str:
    """A claim that has only gone from "I" to "the user" counts as the same."""
    held, holds = (Counter(wording(c.text) for c in claims if c.status == ACTIVE) for claims in (before, after))
    struck = {wording(claim.text) for claim in after if claim.status == SUPERSEDED}
    text_of = {wording(claim.text): claim.text for claim in (*after, *before)}
    changes = {
        "dropped": [text_of[words] for words in held - holds if words not in struck],
        "superseded": [text_of[words] for words in held - holds if words in struck],
        "added": [text_of[words] for words in holds - held],
    }
    counts = [f"{verb} {len(texts)}" for verb, texts in changes.items()]
    lines = [f"Redo: {', '.join(counts)}; {(held & holds).total()} active claims say what they did.", ""]
    for verb, texts in changes.items():
        lines += [one_line(f"- {verb}: {text}") for text in texts[:_SHOWN]]
        lines += [f"- {verb}: {len(texts) - _SHOWN} more"] if len(texts) > _SHOWN else []
    lines += [f"- waiting for `remefs review`: {waiting}"] if waiting else []
    return "\n".join(lines).rstrip() + "\n"
