"""Design a skill, or try one, on scratch copies of a vault. The bank changes only when a person accepts."""

import contextlib
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from remefs.config.settings import CONFIG_FILE, load_settings
from remefs.dream import proposals
from remefs.dream.units import is_card
from remefs.errors import RemefsError, cause
from remefs.experience.cases import Case
from remefs.experience.corrections import Correction
from remefs.index.reader import Reader
from remefs.layout import DAILY, FULL, is_under
from remefs.learn.designer import is_hard, propose, score
from remefs.learn.replay import FEWEST_CASES, Score, Verdict, judge, split_by_time
from remefs.learn.sandbox import Sandbox, open_sandbox, own_files
from remefs.learn.sourcing import MOST_BYTES, Sourcing
from remefs.memory.skills.bank import FOLDER, Bank, name_of, read_skill, shipped
from remefs.memory.skills.proposal import SkillProposal, stamp
from remefs.memory.skills.skill import Skill
from remefs.memory.token_budget import TokenBudget
from remefs.models.endpoint import Endpoint
from remefs.rpc.connection import Connection
from remefs.search.policy import Policy
from remefs.spaces import ROOT
from remefs.vault.access import Access
from remefs.vault.folder import Folder
from remefs.vault.home import Home
from remefs.vault.installer import Installer
from remefs.vault.modes import EVERYONE, OWNER
from remefs.vault.vault import Vault

_NO_MODEL = "needs a chat model; set LLM_MODEL, LLM_BASE_URL and LLM_API_KEY"


def design_skill(vault: Connection, cases: Sequence[Case], settings: Mapping[str, str], *, dry_run: bool) -> str:
    """Returns a report. Raises `RemefsError` if the model cannot be reached, or proposes what is no skill."""
    if not Endpoint.from_environment("LLM"):
        return f"No skill was designed: that {_NO_MODEL}.\n"
    bench = _Bench(vault.home.root, vault, settings)
    fixes = [Correction(r["before"], r["after"], tuple(r["evidence"]), r["time"]) for r in vault.call("corrections")]
    with bench.copy(lambda path: is_card(path, bench.layout)) as cards:
        chat, language = cards.app.memory.chat, cards.app.memory.language
        assert chat
        sourcing = bench.source(cards, cases, fixes)
        earlier, later = split_by_time(list(sourcing.found))
        hard = [
            sourcing.found[c] for c in earlier if c.kind == "correction" or is_hard(c, cards.ask(c, Policy()), language)
        ]
    if not hard:
        return f"No skill was designed: no hard case is among the {len(earlier)} earlier ones that cite a transcript.\n"
    # A skill that only repeats what the model was shown must not win.
    shown = {text for item in hard for text in (*item.case.evidence, *item.case.unwanted)}
    later, sources = sourcing.affordable([c for c in later if shown.isdisjoint((*c.evidence, *c.unwanted))])
    if len(later) < FEWEST_CASES:
        return (
            f"No skill was designed: judging one needs {FEWEST_CASES} held-out cases whose evidence is in transcripts "
            f"of {MOST_BYTES // 1000} kB in all, and there are {len(later)}.\n"
        )
    with bench.token_budget.spending() as spent:
        skill = propose(chat, spent, bench.bank.skills, hard)
    if (old := bench.bank.skills.get(skill.name)) and (not old.enabled or old == skill):
        state = "in use" if old.enabled else "off"
        return f"No skill was designed: the model proposed {skill.name}, which is {state}.\n"
    verdict = bench.compare(skill, later, sources)
    report = f"From {len(hard)} hard cases, the model proposed the skill {skill.name}:\n\n{skill.file()}\n{verdict}"
    if not verdict.wins:
        return report + "The skills stay as they are.\n"
    if dry_run:
        return report + "This was a dry run: nothing went to review.\n"
    why = f"a skill needs a person's consent; at replay {verdict.why[0].lower()}{verdict.why[1:].rstrip('.')}"
    proposal = SkillProposal(skill.name, skill.file(), stamp(old), why)
    path = vault.space.outer(proposals.path_of(proposal.name))
    _add(vault.home, path, proposal.text(), OWNER)  # It comes of the private log of use.
    where = f" --space {shlex.quote(vault.space.name)}" if vault.space else ""
    return report + f"It waits for review: see `remefs review {proposal.name}{where}`.\n"


def try_skill(
    root: Path, owner: Connection | None, settings: Mapping[str, str], cases: Sequence[Case], file: Path
) -> Verdict:
    """Judge the skill in `file` on all the `cases` whose evidence is in a transcript."""
    try:
        with file.open("rb") as opened:
            skill = read_skill(name_of(file.name), opened)
    except (OSError, RemefsError) as error:
        raise RemefsError(f"{file}: {cause(error)}") from None
    if not Endpoint.from_environment("LLM"):
        raise RemefsError(f"trying a skill {_NO_MODEL}")
    bench = _Bench(root, owner, settings)
    with bench.copy(lambda _: False) as empty:
        sourcing = bench.source(empty, cases, [])
    cases, sources = sourcing.affordable(list(sourcing.found))
    if len(cases) < FEWEST_CASES:
        raise RemefsError(
            f"trying a skill needs {FEWEST_CASES} cases whose evidence is in transcripts of "
            f"{MOST_BYTES // 1000} kB in all, and there are {len(cases)}"
        )
    return bench.compare(skill, cases, sources)


def write_skills(vault: Connection) -> str:
    """Give each shipped skill a file to edit, unless it has one. Returns a report."""
    with contextlib.closing(Folder(vault.home.root)) as folder:
        bank = Bank(folder)
        missing = [name for name in shipped() if not folder.find(bank.path_of(name))]
    for name in missing:
        _add(vault.home, bank.path_of(name), shipped()[name])
    return f"Wrote {len(missing)} skills. Edit them in {vault.home.root / FOLDER}.\n"


class _Bench:
    def __init__(self, root: Path, owner: Connection | None, options: Mapping[str, str]) -> None:
        self._root = root
        self._owner = owner
        self._options = (owner.home.remembered_options() if owner else {}) | dict(options)
        settings = load_settings(root, self._options)
        if settings.only:
            raise RemefsError("skills apply to the whole vault, so they cannot be tried with only=")
        self._space = owner.space if owner else ROOT
        self.layout = FULL if self._space else settings.vault_layout
        self.token_budget = TokenBudget(owner.home.local / "spent.json" if owner else None, settings.daily_tokens)
        with own_files(root, self._space) as folder:
            self.bank = Bank(folder)

    def copy(self, wanted: Callable[[str], bool], **options: str) -> contextlib.AbstractContextManager[Sandbox]:
        def copied(path: str) -> bool:
            return path == CONFIG_FILE or is_under(path, FOLDER) or wanted(path)

        return open_sandbox(self._root, self._options | options, owner=self._owner, wanted=copied)

    def source(self, sandbox: Sandbox, cases: Sequence[Case], fixes: Sequence[Correction]) -> Sourcing:
        app = sandbox.app
        with own_files(self._root, self._space) as folder:
            return Sourcing(folder, Reader(folder, app.engine.store, app.settings.zone), cases, fixes)

    def compare(self, skill: Skill, cases: Sequence[Case], sources: set[str]) -> Verdict:
        # Shorter replies are no gain here: a skill gets them by forgetting whatever no case asks about.
        return judge(self._scores(None, cases, sources), self._scores(skill, cases, sources), by_room=False)

    def _scores(self, skill: Skill | None, cases: Sequence[Case], sources: set[str]) -> list[Score]:
        with self.token_budget.spending() as spent:
            left = self.token_budget.daily_tokens - spent.tokens
        with self.copy(sources.__contains__, layout="full", daily_tokens=str(left)) as sandbox:
            app = sandbox.app
            if skill:
                (file := app.home.root / self.bank.path_of(skill.name)).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(skill.file(), "utf-8")
            try:
                app.capture_worker.now(redo=False)
            except RemefsError:  # A bad answer leaves no card, and that counts against the skills that led to it.
                if app.capture_worker.outage:
                    raise RemefsError(f"the replay stopped: {app.capture_worker.outage}") from None
            finally:
                self.token_budget.add(TokenBudget(app.home.local / "spent.json", left).today())
            sandbox.settle()
            return [
                score(case, sandbox.ask(case, Policy(), ("in", DAILY), ("hops", "0")), app.memory.language)
                for case in cases
            ]


def _add(home: Home, path: str, text: str, limit: int = EVERYONE) -> None:
    """As an editor would save it: the vault's owner notices the file, records it and syncs it."""
    if not home.in_vault:
        raise RemefsError(f"{home.root} is read-only, so {path} cannot be written")
    try:
        (draft := home.local / f"skill-{os.getpid()}.new").write_text(text, "utf-8")
        draft.chmod(draft.stat().st_mode & limit)
        with contextlib.closing(Vault(Folder(home.root), Access(()))) as vault:
            Installer(vault).install(path, draft)
    except OSError as error:
        raise RemefsError(f"cannot write {home.root / path}: {cause(error)}") from None
