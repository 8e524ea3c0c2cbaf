"""`remefs serve`, and `remefs serve token`."""

import argparse
import contextlib
import os
from typing import TYPE_CHECKING
from urllib.parse import quote

from remefs.cli.daemon import log_to, use_few_arenas
from remefs.cli.vaults import add_settings_argument, show, space_given
from remefs.client.transports import open_local_transport
from remefs.errors import RemefsError
from remefs.mount.options import parse_options
from remefs.rpc.locate import canonical_remote, find_home, is_bucket, working_folder
from remefs.serve.tenants import OneVault, Tenants, Vaults, is_name, is_tenant
from remefs.serve.tokens import BucketTokens, Principal, Tokens, TokenStore
from remefs.vault.access import Access
from remefs.vault.mounts import absolute

if TYPE_CHECKING:
    from remefs.sync.tenant_directory import TenantDirectory

_CACHE_MIB = 10_240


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
    add("--cache", metavar="FOLDER", help="with --vaults s3://, where this server keeps its copies of tenants")
    add("--cache-size", type=int, metavar="MIB", help=f"how much closed tenants may take there (default: {_CACHE_MIB})")

    token = parser.add_subparsers(metavar="[token]").add_parser("token", help="add, list or revoke limited tokens")
    actions = token.add_subparsers(dest="action", required=True, metavar="{add,list,revoke}")
    adding = actions.add_parser("add", help="make a token, and print it this once")
    adding.add_argument("label", help="whom history names")
    whose = adding.add_mutually_exclusive_group()
    whose.add_argument("--tenant", metavar="NAME", help="with --vaults, the one that it opens")
    whose.add_argument("--every-tenant", action="store_true", help="with --vaults, it opens them all")
    adding.add_argument("--may-create", action="store_true", help="with --every-tenant, it may make and delete tenants")
    adding.add_argument("--space", metavar="NAME", help="it opens only this space, such as shop/ana")
    adding.add_argument("--with-children", action="store_true", help="with --space, it also opens the spaces below")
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
    add(
        "--vaults",
        default=unset,
        metavar="PLACE",
        help="a folder or s3://BUCKET/PREFIX that holds a vault for each tenant",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.vault is not None and arguments.vaults is not None:
        raise RemefsError("give --vault or --vaults, not both")
    if "" in (arguments.vault, arguments.vaults):  # An unset shell variable must not serve something else.
        raise RemefsError("the name after --vault or --vaults is empty")
    in_bucket = bool(arguments.vaults) and is_bucket(arguments.vaults)
    if not in_bucket and (arguments.cache, arguments.cache_size) != (None, None):
        raise RemefsError("--cache and --cache-size go only with --vaults s3://BUCKET/PREFIX")
    if arguments.vaults and not in_bucket and not absolute(arguments.vaults).is_dir():
        raise RemefsError(f"{arguments.vaults} is not a folder; make it, with a subfolder for each tenant")
    directory = _directory(arguments.vaults) if in_bucket else None
    tokens = BucketTokens(directory) if directory else _tokens(arguments)
    if not arguments.action:
        _serve(arguments, tokens, directory)
    elif arguments.action == "add":
        show(f"{tokens.add(_principal(arguments, directory))}\n")
    elif arguments.action == "revoke":
        tokens.revoke(arguments.label)
    else:
        for principal in tokens.holders():
            tenant = [principal.tenant or "every tenant"] if arguments.vaults else []
            rights = "read and write" if principal.access.write else "read"
            folders = ":".join(principal.access.folders) or "all folders"
            below = " and below" if principal.with_children else ""
            space = [f"space {principal.access.space.name}{below}"] if principal.access.space else []
            creates = ["makes tenants"] if principal.may_create else []
            show("\t".join((principal.label, *tenant, rights, folders, *space, *creates)) + "\n")


def _directory(url: str) -> "TenantDirectory":
    from remefs.sync.tenant_directory import TenantDirectory

    return TenantDirectory(canonical_remote(url))


def _serve(arguments: argparse.Namespace, tokens: TokenStore, directory: "TenantDirectory | None") -> None:
    from remefs.serve.app import make_app  # Slow to import, and `token` does without it.
    from remefs.serve.guard import token_of_this_run
    from remefs.serve.running import run_app

    use_few_arenas()
    log_to(None)
    token = token_of_this_run()
    with contextlib.closing(_vaults(arguments, directory)) as vaults:
        app = make_app(vaults, tokens, token=token, host=arguments.host, allowed_hosts=arguments.allow_host)
        run_app(app, arguments.host, arguments.port, lambda url: show(f"{url}/#token={quote(token, safe='')}\n"))


def _vaults(arguments: argparse.Namespace, directory: "TenantDirectory | None") -> Vaults:
    options = parse_options(arguments.options)
    settings = dict(options.settings) | ({"workdir": options.workdir} if options.workdir else {})
    if "ro" in options.kernel:
        raise RemefsError("-o ro is for mounts; make a token that only reads: remefs serve token add LABEL --read-only")
    if not arguments.vaults:
        return OneVault(open_local_transport(_source(arguments), settings, "serve"))
    if arguments.max_open < 1 or not arguments.idle > 0:
        raise RemefsError("--max-open and --idle must be more than 0")
    if not directory:
        return Tenants(absolute(arguments.vaults), settings, most_open=arguments.max_open, idle=arguments.idle)
    from remefs.serve.bucket_tenants import BucketTenants

    size = _CACHE_MIB if arguments.cache_size is None else arguments.cache_size
    if size < 0 or arguments.cache == "":
        raise RemefsError("--cache must name a folder, and --cache-size be 0 or more")
    cache = absolute(arguments.cache) if arguments.cache else working_folder(f"{directory.url}/.serve")
    tenants = BucketTenants(
        directory, settings, cache=cache, cache_size=size << 20, most_open=arguments.max_open, idle=arguments.idle
    )
    tenants.night.start()
    return tenants


def _source(arguments: argparse.Namespace) -> str:
    return str(arguments.vault or os.environ.get("REMEFS_VAULT") or find_home(None).root)


def _tokens(arguments: argparse.Namespace) -> Tokens:
    if arguments.vaults:
        return Tokens(absolute(arguments.vaults), many=True)
    source = _source(arguments)
    place = working_folder(canonical_remote(source)) if is_bucket(source) else find_home(source, may_be_new=True).root
    return Tokens(place, many=False)


def _principal(arguments: argparse.Namespace, directory: "TenantDirectory | None") -> Principal:
    if bool(arguments.vaults) != (arguments.tenant is not None or arguments.every_tenant):
        raise RemefsError("--vaults goes with --tenant NAME or --every-tenant, and they go only with it")
    if directory and (name := arguments.tenant) is not None:
        if not is_name(name) or directory.read(f"tenants/{name}") is None:
            raise RemefsError(f"{directory.url} has no tenant {name!r}; make it with PUT /vaults/NAME")
    elif arguments.tenant is not None and not is_tenant(absolute(arguments.vaults), arguments.tenant):
        raise RemefsError(
            f"{arguments.vaults} has no tenant {arguments.tenant!r}; make it a folder, not a symlink, "
            "with a name of up to 64 letters, digits and . @ + - _"
        )
    access = Access(space=space_given(arguments)).narrowed(arguments.folder, write=not arguments.read_only)
    if arguments.with_children and (not access.space or access.folders):
        raise RemefsError("--with-children goes with --space NAME, and not with --folder")
    if arguments.may_create and not (arguments.every_tenant and access.write):
        raise RemefsError("--may-create goes with --every-tenant, and not with --read-only")
    return Principal(arguments.label, access, arguments.tenant, arguments.with_children, arguments.may_create)
