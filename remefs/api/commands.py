"""What another process may ask of a vault's owner. Arguments and results are plain JSON values."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Literal

from remefs.app.doctor import check_vault
from remefs.app.wiring import App
from remefs.errors import RemefsError
from remefs.experience import policies
from remefs.experience.case_finder import CaseFinder
from remefs.experience.export import trajectories
from remefs.sync.replica import SyncOptions
from remefs.vault.access import Access
from remefs.vault.changes import Author, this_process


class Commands:
    def __init__(self, service: App) -> None:
        self._service = service

    def answer(self, method: str, arguments: dict[str, Any]) -> Any:
        handler = getattr(self, f"_on_{method}", None)
        if handler is None:
            raise RemefsError(f"the running remefs is older and cannot {method}; mount the vault again")
        return handler(**arguments)

    def _on_search(self, text: str, options: list[tuple[str, str]], as_json: bool) -> dict[str, Any]:
        reply = self._service.search(text, options, explain=as_json)
        return {"text": reply.json() if as_json else reply.markdown(), "error": reply.error}

    def _on_status(self, as_json: bool) -> str:
        status = self._service.status()
        return status.json(self._service.mask) if as_json else self._service.mask(status.markdown())

    def _on_progress(self, hurry: bool = False) -> dict[str, Any]:
        return dataclasses.asdict(self._service.progress(hurry=hurry))

    def _on_log(self, path: str, since: str | None, limit: int, diffs: bool, as_json: bool) -> str:
        past = self._service.past
        if as_json:
            return json.dumps({"changes": past.log_entries(path, since, limit)}, ensure_ascii=False, indent=2) + "\n"
        return past.log(path, since, limit, diffs=diffs or not past.history.is_folder(path))

    def _on_has_history(self, path: str) -> bool:
        past = self._service.past
        past.catch_up()
        return past.history.is_file(path)

    def _on_undo(self, names: list[str], since: str | None, dry_run: bool) -> list[str]:
        return self._service.past.undo(names, since, this_process("remefs undo"), dry_run=dry_run)

    def _on_move(self, old: str, new: str) -> dict[str, Any]:
        return self._service.move(old, new, this_process("remefs mv"))

    def _on_select(self, tops: list[str]) -> list[str]:
        return self._service.select(tops)

    def _on_sync(self, full: bool, deletes: Literal["allow", "restore"] | None, adopt: bool) -> str:
        self._service.sync(SyncOptions(full=full, thorough=True, deletes=deletes, adopt=adopt))
        conflicts = len(self._service.past.history.conflict_copies())
        advice = f" {conflicts} conflicts need a look; see `remefs status`." if conflicts else ""
        return f"In sync with {self._service.settings.remote}.{advice}\n"

    def _on_capture(self, redo: bool) -> str:
        outcome = self._service.capture_worker.now(redo=redo)
        return (
            f"Captured {outcome.statements} statements into {len(outcome.cards)} cards.\n"
            if outcome.statements
            else "Nothing new to capture.\n"
        )

    def _on_dream(self, dry_run: bool) -> str:
        return str(self._service.dream_scheduler.run(this_process("remefs dream"), dry_run=dry_run).report)

    def _on_reviews(self, names: list[str], as_json: bool) -> str:
        return self._service.dream_runner.reviews(names, as_json=as_json)

    def _on_decide(self, name: str, accept: bool, user: str) -> str:
        return self._service.dream_runner.decide(name, Author(user, "remefs review"), accept=accept)

    def _on_check(self) -> list[str]:
        return check_vault(self._service)

    def _on_erase_preview(self, path: str | None, text: str | None) -> dict[str, Any]:
        self._service.refuse_to_erase()
        return dataclasses.asdict(self._service.erase_coordinator.preview(path, text))

    def _on_erase(self, path: str | None, text: str | None, agreed: str | None) -> str:
        return self._service.erase(path, text, agreed)

    def _on_desk(self, name: str, given: dict[str, Any], folders: list[str], write: bool, by: list[str]) -> Any:
        from remefs.api.operations import perform  # pydantic is slow to import, and a mount does without it.

        return perform(self._service, name, given, Access().narrowed(folders, write=write), Author(by[0], by[1]))

    def _on_cases(self) -> list[dict[str, Any]]:
        return list(map(dataclasses.asdict, CaseFinder(self._service).cases()))

    def _on_corrections(self) -> list[dict[str, Any]]:
        return list(map(dataclasses.asdict, CaseFinder(self._service).corrections()))

    def _on_trajectories(self) -> list[dict[str, Any]]:
        return list(map(dataclasses.asdict, trajectories(self._service)))

    def _on_policy(self) -> str:
        return policies.encode(self._service.policy_store.policy)

    def _on_erasures(self) -> int:
        return int(self._service.archive.journal.value("SELECT count(*) FROM erasures"))

    def _on_adopt(self, policy: str, erasures: int | None = None) -> None:
        """`erasures` is their count from before training, since a policy may hold words that a later one took."""
        with self._service.archive.taking_in:
            if erasures not in (None, self._on_erasures()):
                raise RemefsError("something was erased while the policy was trained; run `remefs learn` again")
            self._service.policy_store.adopt(policies.parse(policy, "the candidate"))

    def _on_lend_vectors(self, file: str) -> None:
        self._service.engine.read(lambda store: store.catalog.copy_vectors(Path(file)))

    def _on_join(self) -> None:
        self._service.wait_for_remote()
        home = self._service.home
        home.remember_options(home.remembered_options() | {"remote": self._service.settings.remote})

    def _on_mountpoint(self) -> str | None:
        return self._service.mountpoint
