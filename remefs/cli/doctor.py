import argparse
import contextlib
import importlib
import json
import os
import shutil
import sys
from collections.abc import Iterator

from remefs.agents import arrivals
from remefs.agents.adapters import CODING_AGENTS
from remefs.agents.base import flag_in, options_in
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError, cause
from remefs.mount.points import fuse_problem, is_dead
from remefs.rpc.locate import find_home
from remefs.vault.mounts import mounts

_LITTLE_ROOM = 100 << 20
Finding = tuple[str, str]


def configure(parser: argparse.ArgumentParser) -> None:
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    hooked = _hooked_vaults()
    vaults = (finding for one in _vaults_to_check(arguments, hooked) for finding in _vault(one))
    findings = [*_machine(needs_fuse=not hooked), *vaults, *arrivals.findings()]
    show("".join(f"{verdict:5}{text}\n" for verdict, text in findings))
    return int(any(verdict == "FAIL" for verdict, _ in findings))


def _hooked_vaults() -> dict[str, list[str]]:
    """Each vault that an agent's hooks name, with their other arguments."""
    found = {}
    for agent in CODING_AGENTS.values():
        for scope in agent.scopes:
            with contextlib.suppress(RemefsError, OSError):  # `arrivals.findings` reports it.
                if words := agent.hook_arguments(scope):
                    found[words[0]] = words[1:]
    return found


def _vaults_to_check(arguments: argparse.Namespace, hooked: dict[str, list[str]]) -> Iterator[argparse.Namespace]:
    """With none named or here, the agents' own, opened as their hooks open them."""
    if not hooked or arguments.vault or os.environ.get("REMEFS_VAULT") or _is_in_a_vault():
        yield arguments
        return
    for vault, words in hooked.items():
        if not flag_in(words, "token-file"):
            options = options_in(words) + arguments.options
            yield argparse.Namespace(**vars(arguments) | {"vault": vault, "options": options})


def _is_in_a_vault() -> bool:
    try:
        return bool(find_home(None))
    except RemefsError:
        return False


def _machine(*, needs_fuse: bool) -> Iterator[Finding]:
    libraries = ["tantivy", "hnswlib", "onnxruntime"]
    if sys.platform == "linux":
        if not (problem := fuse_problem()):
            yield "ok", "FUSE can be used"
        else:
            yield ("FAIL", problem) if needs_fuse else ("warn", f"{problem}. Only a mount needs it")
        libraries.append("pyfuse3")
    else:
        yield "warn", "mounting needs Linux; everything else works without a mount"
    for library in libraries:
        try:
            importlib.import_module(library)
        except ImportError as error:
            yield "FAIL", f"{library} does not load ({cause(error)}); install remefs again"
    for mount in mounts():
        if is_dead(mount.point):
            yield "warn", f"the mount at {mount.point} is dead; mount it again, or run `remefs umount {mount.point}`"


def _vault(arguments: argparse.Namespace) -> Iterator[Finding]:
    try:
        with connect(arguments, indexed=True) as vault:
            vault.call("reply", text="doctor", options=[], as_json=True)
            status = json.loads(vault.call("status_page", as_json=True))
            flaws = vault.call("check")
    except RemefsError as error:
        yield "warn" if "no vault here" in str(error) else "FAIL", str(error)
        return
    yield "ok", f"{status['vault']}: {status['notes']} notes are indexed, and search answers"
    yield "ok", f"embeddings: {status['embeddings']}"
    if (free := shutil.disk_usage(status["vault"]).free) < _LITTLE_ROOM:
        yield "warn", f"only {free >> 20} MiB are free on the vault's disk"
    problems = [f"{problem['path']}: {problem['cause']}" for problem in status["problems"]]
    yield from (("warn", text) for text in (*status["warnings"], *problems, *flaws))
    if not flaws:
        yield "ok", "every claim has evidence, no link is broken, and no claims contradict each other"
        yield "ok", "no secret was found in a transcript"
