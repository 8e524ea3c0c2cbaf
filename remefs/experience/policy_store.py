"""The policy that a vault searches with on this machine."""

import contextlib
from pathlib import Path

from remefs.errors import RemefsError, cause
from remefs.experience import policies
from remefs.journal.erase.erasure import Erasure
from remefs.search.policy import Policy
from remefs.vault.home import write_state


class PolicyStore:
    def __init__(self, local: Path) -> None:
        self._file = local / "policy.json"
        self.policy = Policy()
        self.problem: str | None = None
        try:
            with contextlib.suppress(FileNotFoundError):
                self.policy = policies.read(self._file)
        except (RemefsError, OSError) as error:
            self.problem = f"search uses its defaults: {cause(error)}"

    def adopt(self, policy: Policy) -> None:
        """An empty one is the defaults."""
        if policy == Policy():
            self._file.unlink(missing_ok=True)
        else:
            write_state(self._file, policies.encode(policy))
        self.policy, self.problem = policy, None

    def scrub(self, erasure: Erasure) -> None:
        """Jargon is stems of words from anywhere, which no erasure can be matched against, so all of it goes."""
        old = self.policy
        gone = {name for name in (*old.folders, *old.favoured) if erasure.takes(name) or erasure.holds(name)}
        folders = {name: bonus for name, bonus in old.folders.items() if name not in gone}
        self.adopt(Policy(folders, favoured=[name for name in old.favoured if name not in gone]))
