import argparse
import contextlib
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from remefs.agents import daemon, server
from remefs.agents.adapters import AGENTS, CODING_AGENTS
from remefs.agents.arrivals import forget_arrivals
from remefs.agents.base import Agent, CodingAgent, VaultLink, flag_in, options_in
from remefs.agents.plan import Plan
from remefs.cli.vaults import add_vault_arguments, agrees, show, space_given
from remefs.client.transports import open_transport
from remefs.config import chat_choice
from remefs.config.settings import load_settings
from remefs.errors import RemefsError, cause
from remefs.mount.options import parse_options
from remefs.notes.quoting import inert
from remefs.rpc.connection import Connection
from remefs.rpc.locate import canonical_remote, copy_of, find_home, is_bucket, working_folder
from remefs.spaces import Space
from remefs.vault.home import Home, make_ignored_folder
from remefs.vault.mounts import absolute

_DEFAULT_VAULT = "~/remefs-vault"
_MAY_THINK = (
    "Let remefs use {} to write cards and summaries? They get better. It spends your quota, and its provider\n"
    "is sent the vault's documents and chats, those of your other agents too."
)


def configure(parser: argparse.ArgumentParser) -> None:
    either = argparse.BooleanOptionalAction
    meaning = "by default, all that are installed; agents is any that reads AGENTS.md"
    parser.add_argument("agent", nargs="?", choices=AGENTS, help=meaning)
    parser.add_argument("file", nargs="?", metavar="FILE", help="an MCP client's JSON file, or another AGENTS.md")
    parser.add_argument("--scope", choices=("user", "project"), help="for a coding agent (default: user)")
    parser.add_argument("--think", action=either, help="use the agent as the chat model, which spends your quota")
    parser.add_argument("--trust", action=either, help="let Gemini CLI call the memory tools without asking")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask; --think and --trust are not implied")
    parser.add_argument("--undo", action="store_true", help="take out what was added; the vault stays")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> int:
    plan, target = Plan(), arguments.scope or arguments.file or ""
    links: dict[Agent, VaultLink] = {}
    changed: list[Agent] = []
    failed = False
    for agent in _agents(arguments):
        before = plan.diff()
        try:
            with plan.all_or_nothing():
                hooked = agent.hook_arguments(target)
                link = None if arguments.undo else _choose(arguments, agent, hooked, links)
                if to_paste := agent.install(plan, target, link):
                    if link and link.token_file and not arguments.dry_run:
                        _prepare(link)
                    show(to_paste)
                    return 0
                if link or hooked:
                    links[agent] = link or _hooked_link(hooked)
        except (RemefsError, OSError) as error:
            if arguments.agent:
                raise
            print(f"remefs: {agent.name} is left as it is: {inert(cause(error))}", file=sys.stderr)
            failed = True
        if plan.diff() != before:
            changed.append(agent)
    rethought = _choose_chat_model(arguments, plan, links)
    show(diff := plan.diff())
    if arguments.dry_run:
        show("Nothing was changed.\n" if diff else "Nothing to change.\n")
        return int(failed)
    if diff and _can_ask(arguments) and not agrees("Make these changes?"):
        show("Nothing was changed.\n")
        return 1
    for link in () if arguments.undo else links.values():
        _prepare(link)
    if diff:
        plan.apply()
    for agent in links.keys() & changed:
        forget_arrivals(agent.name, links[agent].source)
    for link in links.values() if arguments.undo else rethought:
        if link.token_file:
            link.token_file.unlink(missing_ok=True)
        else:
            daemon.stop(Home(link.folder))
    if arguments.undo:
        show("Undone.\n" if diff else "Nothing to undo.\n")
    else:
        for agent, link in links.items():
            show(("" if arguments.agent else f"{agent.name}: ") + _outcome(agent, link, agent in changed))
    return int(failed)


def _agents(arguments: argparse.Namespace) -> list[Agent]:
    scope = arguments.scope or "user"
    if not arguments.agent:
        able = [agent for agent in CODING_AGENTS.values() if scope in agent.scopes]
        if found := [agent for agent in able if arguments.undo or agent.is_installed()]:
            return [*found]
        raise RemefsError(f"none of {', '.join(agent.name for agent in able)} was found; name the agent to connect")
    agent = AGENTS[arguments.agent]
    if arguments.file and agent.scopes:
        raise RemefsError(f"{agent.name} takes no FILE; only agents and mcp do")
    if arguments.scope and scope not in agent.scopes:
        raise RemefsError(f"{agent.name} takes no --scope {scope}")
    return [agent]


def _can_ask(arguments: argparse.Namespace) -> bool:
    return not (arguments.yes or arguments.dry_run) and bool(sys.stdin and sys.stdin.isatty())


def _outcome(agent: Agent, link: VaultLink, changed: bool) -> str:
    if not changed:
        return f"Already connected to {link.source}.\n"
    step = f"Now {agent.next_step}" if isinstance(agent, CodingAgent) else "It takes effect in the agent's next session"
    return f"Connected to {link.source}. {step}.\n"


def _choose_chat_model(arguments: argparse.Namespace, plan: Plan, links: dict[Agent, VaultLink]) -> list[VaultLink]:
    """One agent a vault. Gives the vaults whose choice changes."""
    able = {
        agent.name: link for agent, link in links.items() if agent.name in chat_choice.AGENTS and not link.token_file
    }
    rethought = []
    if arguments.think and not arguments.undo:
        able = {name: link for name, link in able.items() if shutil.which(CODING_AGENTS[name].program)}
        if not able:
            raise RemefsError(f"--think needs a local vault, and on PATH one of {', '.join(chat_choice.AGENTS)}")
    for folder in dict.fromkeys(link.folder for link in able.values()):
        names, chosen = [name for name in able if able[name].folder == folder], chat_choice.chosen_agent(folder)
        file = plan.open(chat_choice.choice_file(folder))
        if arguments.think is False or (arguments.undo and chosen in names):
            file.text = None
        elif arguments.think and not arguments.undo and chosen not in names:
            file.text = f"{names[0]}\n"
        elif chosen == "off" and not arguments.undo and _can_ask(arguments):
            present = (name for name in names if shutil.which(CODING_AGENTS[name].program))
            file.text = next((f"{name}\n" for name in present if agrees(_MAY_THINK.format(name))), file.text)
        if file.text != file.before:
            rethought.append(able[names[0]])
    return rethought


def _choose(
    arguments: argparse.Namespace, agent: Agent, hooked: list[str], others: dict[Agent, VaultLink]
) -> VaultLink:
    """Agents share one memory, unless they were told otherwise."""
    named, options = arguments.vault or os.environ.get("REMEFS_VAULT"), arguments.options
    space, trusted, known = space_given(arguments), arguments.trust, list[str]()
    if not named and (known := hooked or (_hooks_of_any(arguments.scope or "user") if agent.scopes else [])):
        named, options = known[0], options or options_in(known)
        if not space and (name := flag_in(known, "space")):
            space = Space.named(name)
    if not named:
        try:
            named = str(find_home(None).root)
        except RemefsError:
            named = _DEFAULT_VAULT
            if not others:
                print(
                    f"No vault is named or here, so it is {absolute(named)}. --vault chooses another.", file=sys.stderr
                )
    if (
        trusted is None
        and isinstance(agent, CodingAgent)
        and agent.asks_for_trust
        and not hooked
        and _can_ask(arguments)
    ):
        trusted = agrees(f"May {agent.name} search and change your memory without asking each time?")
    if named.lower().startswith(("http://", "https://")):
        target = arguments.scope or (str(absolute(arguments.file)) if arguments.file else "")
        link = _server_link(named, options, agent.name, target, known or hooked)
        return replace(link, space=space, trusted=trusted)
    link = _link(named, options)
    settings = load_settings(link.folder, parse_options(link.options).settings)  # A hook could show no mistake in them.
    if space and settings.shown:
        raise RemefsError("a vault that is limited with only= has no spaces; leave out that or --space")
    return replace(link, layout=settings.vault_layout, space=space, trusted=trusted)


def _hooks_of_any(scope: str) -> list[str]:
    for agent in CODING_AGENTS.values():
        with contextlib.suppress(RemefsError, OSError):
            if scope in agent.scopes and (words := agent.hook_arguments(scope)):
                return words
    return []


def _hooked_link(hooked: list[str]) -> VaultLink:
    if file := flag_in(hooked, "token-file"):
        return VaultLink(hooked[0], Path(file).parent, token_file=Path(file))
    return _link(hooked[0], options_in(hooked))


def _server_link(named: str, given: list[str], agent: str, target: str, hooked: list[str]) -> VaultLink:
    url, _, printed = named.partition("#token=")
    url, token = url.rstrip("/"), unquote(printed) or os.environ.get("REMEFS_TOKEN", "")
    if not re.fullmatch(r"[^@?#\s]+", url):
        raise RemefsError("a server's URL has no user, query or space in it; give its token in REMEFS_TOKEN")
    if not token and hooked[:1] == [url] and (saved := flag_in(hooked, "token-file")):
        token = server.read_token(saved)
    if not token.strip():
        raise RemefsError(f"{url} needs a token; set REMEFS_TOKEN")
    file, options = server.token_file(url, agent, target), parse_options(given).settings
    pairs = tuple(f"{key}={value}" for key, value in options.items())
    return VaultLink(url, file.parent, pairs, token_file=file, token=token.strip())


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
    settings = parse_options(link.options).settings
    if link.token_file:
        open_transport(link.source, settings, "remefs connect", link.token, link.space)
        server.save_token(link.token_file, link.token)
        return
    home = Home(link.folder, create=True)
    make_ignored_folder(home.local)
    settings |= {"remote": link.source} if is_bucket(link.source) else {}
    if settings.get("remote", "off") not in ("off", home.remembered_options().get("remote")):
        with contextlib.closing(Connection(home, settings, brief=False)) as vault:
            vault.call("join")
