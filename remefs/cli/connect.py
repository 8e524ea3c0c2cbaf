import argparse
import contextlib
import os
import sys
from dataclasses import replace

from remefs.agents import daemon
from remefs.agents.adapters import AGENTS
from remefs.agents.base import VaultLink
from remefs.agents.plan import Plan
from remefs.cli.vaults import add_vault_arguments, agrees, show, space_given
from remefs.config.settings import load_settings
from remefs.errors import RemefsError
from remefs.mount.options import parse_options
from remefs.rpc.connection import Connection
from remefs.rpc.locate import canonical_remote, copy_of, find_home, is_bucket, working_folder
from remefs.spaces import Space
from remefs.vault.home import Home, make_ignored_folder
from remefs.vault.mounts import absolute

_DEFAULT_VAULT = "~/remefs-vault"
_BY_NAME = {agent.name: agent for agent in AGENTS}
_SCOPED = " and ".join(agent.name for agent in AGENTS if agent.has_scopes)
_UNSCOPED = " and ".join(agent.name for agent in AGENTS if not agent.has_scopes)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=_BY_NAME, help="agents is any that reads AGENTS.md")
    parser.add_argument("file", nargs="?", metavar="FILE", help="an MCP client's JSON file, or another AGENTS.md")
    parser.add_argument("--scope", choices=("user", "project"), help=f"for {_SCOPED} (default: user)")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--undo", action="store_true", help="take out what was added; the vault stays")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> int:
    agent, target = _BY_NAME[arguments.agent], arguments.scope or arguments.file or ""
    if arguments.file if agent.has_scopes else arguments.scope:
        raise RemefsError(f"{_SCOPED} takes --scope and no FILE; {_UNSCOPED} take a FILE and no --scope")
    hooked = agent.hook_arguments(target)
    link, plan = None if arguments.undo else _choose(arguments, hooked), Plan()
    if to_paste := agent.install(plan, target, link):
        show(to_paste)
        return 0
    show(diff := plan.diff())
    if arguments.dry_run:
        show("Nothing was changed.\n" if diff else "Nothing to change.\n")
        return 0
    if diff and not arguments.yes and sys.stdin and sys.stdin.isatty() and not agrees("Make these changes?"):
        show("Nothing was changed.\n")
        return 1
    if link:
        _prepare(link)
    if not diff:
        show(f"Already connected to {link.source}.\n" if link else "Nothing to undo.\n")
        return 0
    plan.apply()
    if not link and hooked:
        daemon.stop(Home(_link(hooked[0], hooked[2::2]).folder))
    show(f"Connected to {link.source}. It takes effect in the agent's next session.\n" if link else "Undone.\n")
    return 0


def _choose(arguments: argparse.Namespace, hooked: list[str]) -> VaultLink:
    named, options = arguments.vault or os.environ.get("REMEFS_VAULT"), arguments.options
    space = space_given(arguments)
    if not named and hooked:
        named, options = hooked[0], options or hooked[2::2]
        if not space and hooked[-1].startswith("--space="):
            space = Space.named(hooked[-1].removeprefix("--space="))
    if not named:
        try:
            named = str(find_home(None).root)
        except RemefsError:
            named = _DEFAULT_VAULT
            print(f"No vault is named or here, so it is {absolute(named)}. --vault chooses another.", file=sys.stderr)
    link = _link(named, options)
    settings = load_settings(link.folder, parse_options(link.options).settings)  # A hook could show no mistake in them.
    if space and settings.shown:
        raise RemefsError("a vault that is limited with only= has no spaces; leave out that or --space")
    return replace(link, layout=settings.vault_layout, space=space)


def _link(named: str, given: list[str]) -> VaultLink:
    options = parse_options(given)
    settings = options.settings | ({"workdir": str(absolute(options.workdir))} if options.workdir else {})
    if options.kernel:
        raise RemefsError(f"-o {min(options.kernel)} goes with `remefs mount`")
    if is_bucket(named):
        source = canonical_remote(named)
        try:
            folder = copy_of(source, options.workdir, may_fetch=False).root
        except RemefsError:
            folder = absolute(options.workdir) if options.workdir else working_folder(source)
    else:
        folder = find_home(named, may_be_new=True).root if absolute(named).exists() else absolute(named)
        source = str(folder)
    return VaultLink(source, folder, tuple(f"{key}={value}" for key, value in settings.items()))


def _prepare(link: VaultLink) -> None:
    """Make the vault, and reach its remote while there is a person to tell of a failure."""
    home, settings = Home(link.folder, create=True), parse_options(link.options).settings
    make_ignored_folder(home.local)
    settings |= {"remote": link.source} if is_bucket(link.source) else {}
    if settings.get("remote", "off") not in ("off", home.remembered_options().get("remote")):
        with contextlib.closing(Connection(home, settings, brief=False)) as vault:
            vault.call("join")
