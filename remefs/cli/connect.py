"""remefs connect"""

import argparse
import contextlib
import json
import os
import sys
from dataclasses import replace

from remefs.agents import daemon as keeper
from remefs.agents import setup as agents
from remefs.agents.plan import Plan
from remefs.agents.setup import Link
from remefs.cli.vaults import add_vault_arguments, show
from remefs.config.settings import load_settings
from remefs.errors import RemefsError
from remefs.mount.options import parse_options
from remefs.rpc.connection import Connection
from remefs.rpc.locate import canonical_remote, copy_of, find_home, is_bucket, working_folder
from remefs.vault.home import Home, make_ignored_folder
from remefs.vault.mounts import absolute

_DEFAULT_VAULT = "~/remefs-vault"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=("claude-code", "agents", "mcp"), help="agents is any that reads AGENTS.md")
    parser.add_argument("file", nargs="?", metavar="FILE", help="an MCP client's JSON file, or another AGENTS.md")
    parser.add_argument("--scope", choices=("user", "project"), help="for claude-code (default: user)")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--undo", action="store_true", help="take out what was added; the vault stays")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    agent, scope = arguments.agent, arguments.scope or "user"
    if arguments.file if agent == "claude-code" else arguments.scope:
        raise RemefsError("claude-code takes --scope and no FILE; agents and mcp take a FILE and no --scope")
    hooked = agents.hooked_words(scope) if agent == "claude-code" else []
    link, plan = None if arguments.undo else _choose(arguments, hooked), Plan()
    if agent == "claude-code":
        agents.claude_code(plan, scope, link)
    elif agent == "agents":
        agents.agents_md(plan, absolute(arguments.file or "AGENTS.md"), link)
    elif arguments.file:
        agents.mcp_client(plan, absolute(arguments.file), link)
    elif link:
        show(json.dumps({"mcpServers": {"remefs": link.server()}}, indent=2, ensure_ascii=False) + "\n")
        return 0
    else:
        raise RemefsError("name the client's JSON file to take remefs out of")
    show(diff := plan.diff())
    if arguments.dry_run:
        show("Nothing was changed.\n" if diff else "Nothing to change.\n")
        return 0
    if diff and not arguments.yes and sys.stdin and sys.stdin.isatty() and not _agreed():
        show("Nothing was changed.\n")
        return 1
    if link:
        _prepare(link)
    if not diff:
        show(f"Already connected to {link.source}.\n" if link else "Nothing to undo.\n")
        return 0
    plan.apply()
    if not link and hooked:
        keeper.stop(Home(_link(hooked[0], hooked[2::2]).folder))
    show(f"Connected to {link.source}. It takes effect in the agent's next session.\n" if link else "Undone.\n")
    return 0


def _agreed() -> bool:
    show("Make these changes? [y/N] ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _choose(arguments: argparse.Namespace, hooked: list[str]) -> Link:
    named, options = arguments.vault or os.environ.get("REMEFS_VAULT"), arguments.options
    if not named and hooked:
        named, options = hooked[0], options or hooked[2::2]
    if not named:
        try:
            named = str(find_home(None).root)
        except RemefsError:
            named = _DEFAULT_VAULT
            print(f"No vault is named or here, so it is {absolute(named)}. --vault chooses another.", file=sys.stderr)
    link = _link(named, options)
    settings = load_settings(link.folder, parse_options(link.options).settings)  # A hook could show no mistake in them.
    return replace(link, light=settings.layout == "light")


def _link(named: str, given: list[str]) -> Link:
    options = parse_options(given)
    settings = options.settings | ({"workdir": str(absolute(options.workdir))} if options.workdir else {})
    settings |= {"remote": canonical_remote(settings["remote"])} if "remote" in settings else {}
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
    return Link(source, folder, tuple(f"{key}={value}" for key, value in settings.items()))


def _prepare(link: Link) -> None:
    """Make the vault, and reach its remote while there is a person to tell of a failure."""
    home, settings = Home(link.folder, create=True), parse_options(link.options).settings
    make_ignored_folder(home.local)
    settings |= {"remote": link.source} if is_bucket(link.source) else {}
    if settings.get("remote", "off") not in ("off", home.remembered_options().get("remote")):
        with contextlib.closing(Connection(home, settings, brief=False)) as vault:
            vault.call("join")
