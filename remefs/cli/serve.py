"""`remefs serve`, and `remefs serve token`."""

import argparse
import contextlib
import os
from urllib.parse import quote

from remefs.cli.daemon import log_to, use_few_arenas
from remefs.cli.vaults import add_settings_argument, show
from remefs.client.transports import open_local_transport
from remefs.errors import RemefsError
from remefs.mount.options import parse_options
from remefs.rpc.locate import canonical_remote, find_home, is_bucket, working_folder
from remefs.serve.tenants import OneVault, Tenants, Vaults, is_tenant
from remefs.serve.tokens import Principal, Tokens
from remefs.vault.access import Access
from remefs.vault.mounts import absolute


def configure(parser: argparse.ArgumentParser) -> None:
    _add_places(parser)
    parser.set_defaults(vault=None, vaults=None, action=None)
    add = parser.add_argument
    add_settings_argument(parser)
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=int, default=8231, help="0 picks a free one (default: %(default)s)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="another name of this server, as a proxy's")
    add("--max-open", type=int, default=16, metavar="N", help="tenants that are open at once (default: %(default)s)")
    add("--idle", type=float, default=600, metavar="SECONDS", help="close a tenant after this (default: %(default)s)")

    token = parser.add_subparsers(metavar="[token]").add_parser("token", help="add, list or revoke limited tokens")
    actions = token.add_subparsers(dest="action", required=True, metavar="{add,list,revoke}")
    adding = actions.add_parser("add", help="make a token, and print it this once")
    adding.add_argument("label", help="whom history names")
    whose = adding.add_mutually_exclusive_group()
    whose.add_argument("--tenant", metavar="NAME", help="with --vaults, the one that it opens")
    whose.add_argument("--every-tenant", action="store_true", help="with --vaults, it opens them all")
    adding.add_argument("--folder", action="append", default=[], help="it sees only this folder; may be repeated")
    adding.add_argument("--read-only", action="store_true", help="it changes nothing")
    revoking = actions.add_parser("revoke", help="end a token at once")
    revoking.add_argument("label")
    for action in (adding, actions.add_parser("list", help="show each token's label and limits"), revoking):
        _add_places(action)


def _add_places(parser: argparse.ArgumentParser) -> None:
    # With no default, a subcommand keeps what was given before it.
    add, unset = parser.add_argument, argparse.SUPPRESS
    source = "a folder or s3://BUCKET/PREFIX (default: $REMEFS_VAULT, or here)"
    add("--vault", default=unset, metavar="SOURCE", help=source)
    add("--vaults", default=unset, metavar="FOLDER", help="a folder in which each subfolder is a tenant's vault")


def run(arguments: argparse.Namespace) -> None:
    if arguments.vault is not None and arguments.vaults is not None:
        raise RemefsError("give --vault or --vaults, not both")
    if "" in (arguments.vault, arguments.vaults):  # An unset shell variable must not serve something else.
        raise RemefsError("the name after --vault or --vaults is empty")
    if arguments.vaults and not absolute(arguments.vaults).is_dir():
        raise RemefsError(f"{arguments.vaults} is not a folder; make it, with a subfolder for each tenant")
    if not arguments.action:
        _serve(arguments)
    elif arguments.action == "add":
        show(f"{_tokens(arguments).add(_principal(arguments))}\n")
    elif arguments.action == "revoke":
        _tokens(arguments).revoke(arguments.label)
    else:
        for principal in _tokens(arguments).holders():
            tenant = [principal.tenant or "every tenant"] if arguments.vaults else []
            rights = "read and write" if principal.access.write else "read"
            folders = ":".join(principal.access.folders) or "all folders"
            show("\t".join((principal.label, *tenant, rights, folders)) + "\n")


def _serve(arguments: argparse.Namespace) -> None:
    from remefs.serve.app import make_app  # Slow to import, and `token` does without it.
    from remefs.serve.guard import token_of_this_run
    from remefs.serve.running import run_app

    use_few_arenas()
    log_to(None)
    token = token_of_this_run()
    with contextlib.closing(_vaults(arguments)) as vaults:
        app = make_app(vaults, _tokens(arguments), token=token, host=arguments.host, allowed_hosts=arguments.allow_host)
        run_app(app, arguments.host, arguments.port, lambda url: show(f"{url}/#token={quote(token, safe='')}\n"))


def _vaults(arguments: argparse.Namespace) -> Vaults:
    options = parse_options(arguments.options)
    settings = dict(options.settings) | ({"workdir": options.workdir} if options.workdir else {})
    if "ro" in options.kernel:
        raise RemefsError("-o ro is for mounts; make a token that only reads: remefs serve token add LABEL --read-only")
    if not arguments.vaults:
        return OneVault(open_local_transport(_source(arguments), settings, "serve"))
    if arguments.max_open < 1 or not arguments.idle > 0:
        raise RemefsError("--max-open and --idle must be more than 0")
    return Tenants(absolute(arguments.vaults), settings, most_open=arguments.max_open, idle=arguments.idle)


def _source(arguments: argparse.Namespace) -> str:
    return str(arguments.vault or os.environ.get("REMEFS_VAULT") or find_home(None).root)


def _tokens(arguments: argparse.Namespace) -> Tokens:
    if arguments.vaults:
        return Tokens(absolute(arguments.vaults), many=True)
    source = _source(arguments)
    place = working_folder(canonical_remote(source)) if is_bucket(source) else find_home(source, may_be_new=True).root
    return Tokens(place, many=False)


def _principal(arguments: argparse.Namespace) -> Principal:
    if bool(arguments.vaults) != (arguments.tenant is not None or arguments.every_tenant):
        raise RemefsError("--vaults goes with --tenant NAME or --every-tenant, and they go only with it")
    if arguments.tenant is not None and not is_tenant(absolute(arguments.vaults), arguments.tenant):
        raise RemefsError(
            f"{arguments.vaults} has no tenant {arguments.tenant!r}; make it a folder, not a symlink, "
            "with a name of up to 64 letters, digits and . @ + - _"
        )
    access = Access().narrowed(arguments.folder, write=not arguments.read_only)
    return Principal(arguments.label, access, arguments.tenant)
