"""remefs eval"""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from remefs.cli.progress import bars, wait_until
from remefs.cli.vaults import add_vault_arguments, connect, show
from remefs.errors import RemefsError
from remefs.learn.cases import Case, measure, read_cases, summarise
from remefs.vault.layout import DERIVED, LOCAL, is_under


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sets",
        nargs="+",
        type=Path,
        metavar="SET",
        help="questions.jsonl, or a folder with it and perhaps a vault/ of its own",
    )
    parser.add_argument("--preset", metavar="NAME", help="search with this preset")
    parser.add_argument("--in", metavar="FOLDER", help="search only in this folder")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_vault_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    files = [path / "questions.jsonl" if path.is_dir() else path for path in arguments.sets]
    sets = [(path, read_cases(file)) for path, file in zip(arguments.sets, files, strict=True)]
    table = summarise([row for path, cases in sets for row in _measure(arguments, path, cases)])
    if arguments.json:
        show(json.dumps(table, indent=2, ensure_ascii=False) + "\n")
        return
    show(f"{'':24}{'questions':>10}{'recall@8000':>13}{'recall@2000':>13}{'characters':>12}{'ms':>8}\n")
    for kind, row in table.items():
        show(
            f"{kind[:23]:24}{row['questions']:10}{row['@8000']:13.3f}{row['@2000']:13.3f}{row['characters']:12.0f}{row['ms']:8.1f}\n"
        )


def _measure(arguments: argparse.Namespace, path: Path, cases: list[Case]) -> list[dict[str, float | str]]:
    options = [(key, value) for key in ("preset", "in") if (value := getattr(arguments, key))]
    with _vault_for(arguments, path) as chosen, connect(chosen, brief=False) as vault:
        if arguments.options and not vault.owns:
            raise RemefsError("-o has no effect on a mounted vault; use --preset, or unmount it")
        wait_until(lambda: vault.call("progress", hurry=True), "idle")
        for warning in json.loads(vault.call("status", as_json=True))["warnings"]:
            print(f"remefs: warning: {warning}", file=sys.stderr)

        def ask(question: str) -> str:
            reply = vault.call("search", text=question, options=options, as_json=False)
            if reply["error"]:
                raise RemefsError(reply["error"])
            return str(reply["text"])

        with bars() as draw:
            rows = []
            for n, case in enumerate(cases):
                draw({"Asking questions": len(cases) - n})
                rows.append(measure(case, ask))
        return rows


@contextlib.contextmanager
def _vault_for(arguments: argparse.Namespace, path: Path) -> Iterator[argparse.Namespace]:
    """A set's own notes are searched in a scratch copy, unless a vault is named."""
    if arguments.vault or not (path / "vault").is_dir():
        yield arguments
        return
    with tempfile.TemporaryDirectory(prefix="remefs-eval-") as scratch:
        for file in (path / "vault").rglob("*"):
            name = file.relative_to(path / "vault")
            if file.is_file() and not any(is_under(name.as_posix(), state) for state in (LOCAL, DERIVED)):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, Path(scratch, name))
        yield argparse.Namespace(**vars(arguments) | {"vault": scratch})
