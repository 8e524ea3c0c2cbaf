import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.clients import sandbox
from tests.clients.makers import CLIENTS, install

parser = argparse.ArgumentParser(
    prog="scripts/clients",
    description="Install the makers' clients from npm, and try remefs with each, against a mock model and no network.",
)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(CLIENTS)} (default: all)")
parser.add_argument("--install", action="store_true", help="only install them")
arguments = parser.parse_args()
names = list(dict.fromkeys(arguments.names or CLIENTS))
if unknown := [name for name in names if name not in CLIENTS]:
    parser.error(f"{unknown[0]} is not one of {', '.join(CLIENTS)}")
if not shutil.which("npm"):
    sys.exit("The clients are installed with npm, which is not on PATH. Install Node.js 20 or later.")

clients = [CLIENTS[name] for name in names]
for client in clients:
    install(client)
if not arguments.install:
    folder = Path(tempfile.mkdtemp(prefix="clients-"))
    if sandbox.run(folder, clients, "tests.clients.checks", *names).returncode:
        sys.exit(f"The home, the vault and the model's requests are kept in {folder}.")
    shutil.rmtree(folder)
