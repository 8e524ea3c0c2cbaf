import argparse
import os
import sys
from importlib.resources import files

from remefs.cli.mount import add_mount_arguments, places
from remefs.config.folders import split_options
from remefs.mount.options import parse_options
from remefs.rpc.locate import is_bucket


def configure(parser: argparse.ArgumentParser) -> None:
    add_mount_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    options = parse_options(arguments.options, to_mount=True)
    source, point = places(arguments, options)
    words = ["-I", "-m", "remefs", "mount", "-f", arguments.source if is_bucket(arguments.source) else source, point]
    # The unit runs in another working directory, so paths go in whole.
    whole = {"workdir": source, "remote": options.settings.get("remote")}
    for item in (item for text in arguments.options for item in split_options(text)):
        key = item.partition("=")[0]
        words += ["-o", f"{key}={whole[key]}" if key in whole else item]
    command = " ".join([_quoted(sys.executable), *(_quoted(str(word).replace("$", "$$")) for word in words)])
    sys.stdout.write(files("remefs.cli").joinpath("remefs.service").read_text().format(command=command))


def _quoted(word: str) -> str:
    """As systemd reads a word of a command line."""
    escaped = "".join(
        c if c.isprintable() and c not in '"\\' else "".join(f"\\x{byte:02x}" for byte in os.fsencode(c))
        for c in word.replace("%", "%%")
    )
    return f'"{escaped}"' if " " in word or "'" in word else escaped
