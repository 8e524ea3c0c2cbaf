"""What `remefs eval` and `remefs learn` share: the cases, and a scratch copy of the vault to ask them on."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from remefs.cli.vaults import connect, settings_given
from remefs.errors import RemefsError
from remefs.experience import policies
from remefs.experience.cases import Case, case_from, read_cases
from remefs.learn.sandbox import Sandbox, open_sandbox
from remefs.rpc.connection import Connection
from remefs.search.policy import Policy

NO_CASES = (
    'the log holds no cases yet; search and then open a hit, or `echo "good PATH#L3" > view/control` in the mount'
)


@dataclass(frozen=True)
class Trial:
    cases: list[Case]
    root: Path
    settings: dict[str, str]
    policy: Policy
    """The one in use."""
    vault: Connection | None
    """None for a set that brings its own notes."""
    erasures: int = 0
    """How many there had been when the cases were read."""

    def sandbox(self) -> contextlib.AbstractContextManager[Sandbox]:
        if sys.stderr.isatty():
            print(f"Replaying {len(self.cases)} cases on a scratch copy of the vault.", file=sys.stderr)
        return open_sandbox(self.root, self.settings, owner=self.vault)


def questions_of(path: Path) -> list[Case]:
    return read_cases(path / "questions.jsonl" if path.is_dir() else path)


def has_own_notes(arguments: argparse.Namespace, path: Path) -> bool:
    return not arguments.vault and arguments.space is None and (path / "vault").is_dir()


@contextlib.contextmanager
def trial(arguments: argparse.Namespace, *, on_the_vault: bool = False) -> Iterator[Trial]:
    """The cases are those of `arguments.sets`, or else of the vault's log, which may have none."""
    sets, settings = arguments.sets, settings_given(arguments)[0]
    cases = [case for path in sets for case in questions_of(path)]
    if not on_the_vault and any(has_own_notes(arguments, path) for path in sets):
        if len(sets) > 1:
            raise RemefsError("a candidate is tried on one vault; give one set, or --vault")
        yield Trial(cases, sets[0] / "vault", settings, Policy(), None)
        return
    with connect(arguments) as vault:
        erasures = vault.call("erasures")
        cases = cases or list(map(case_from, vault.call("cases")))
        policy = policies.parse(vault.call("policy"), "the policy")
        yield Trial(cases, vault.home.root, settings, policy, vault, erasures)
