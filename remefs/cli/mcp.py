import argparse
import contextlib
import os
import signal

from remefs.cli.daemon import log_to, use_few_arenas
from remefs.cli.vaults import add_vault_arguments, space_given
from remefs.config.environment import complete_environment
from remefs.rpc.locate import find_home


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--http", action="store_true", help="use streamable HTTP, and not standard input and output")
    parser.add_argument("--host", default="127.0.0.1", help="with --http (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8232, help="with --http; 0 picks a free one (default: %(default)s)")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="a proxy's name, with --http")
    parser.add_argument("--read-only", action="store_true", help="add, update and delete answer with an error")
    parser.add_argument("--project", metavar="FOLDER", help="keep to the space of the Git repository that holds it")
    parser.add_argument("--token-file", metavar="FILE", help="holds the token, if --vault is a URL")
    add_vault_arguments(parser, space=True)


def run(arguments: argparse.Namespace) -> None:
    from remefs.agents.server import open_for_agent
    from remefs.client.transports import Transport
    from remefs.mount.options import parse_options
    from remefs.serve.mcp_tools import build_server
    from remefs.serve.mcp_vault import McpVault

    complete_environment()
    use_few_arenas()
    log_to(None)
    options = parse_options(arguments.options)
    settings = options.settings | ({"workdir": options.workdir} if options.workdir else {})
    source = arguments.vault or os.environ.get("REMEFS_VAULT") or str(find_home(None).root)
    space, write = space_given(arguments), not arguments.read_only and "ro" not in options.kernel

    def opened() -> Transport:
        return open_for_agent(source, settings, space, arguments.project, arguments.token_file).limited(write=write)

    in_a_bucket = any(name.startswith("s3://") for name in (source, settings.get("remote", "")))
    with contextlib.closing(McpVault(opened, remote=in_a_bucket and not arguments.http)) as vault:
        server = build_server(vault)
        if not arguments.http:

            def end(*_: object) -> None:  # The thread that reads standard input cannot be interrupted.
                vault.close()
                os._exit(0)

            signal.signal(signal.SIGTERM, end)
            server.run("stdio")
            return
        from mcp.server.transport_security import TransportSecuritySettings

        from remefs.serve.guard import Guard, given_token, is_token, token_of_this_run
        from remefs.serve.limits import MCP
        from remefs.serve.running import run_app

        token, unchecked = token_of_this_run(), TransportSecuritySettings(enable_dns_rebinding_protection=False)
        hint = "" if given_token() else f" (token {token})"
        app = server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=unchecked, max_request_body_size=MCP.size
        )

        async def identify(given: str) -> bool:
            return is_token(given, token)

        run_app(
            Guard(app, identify, arguments.host, arguments.allow_host),
            arguments.host,
            arguments.port,
            lambda url: print(f"{url.rstrip('/')}/mcp{hint}", flush=True),
        )
