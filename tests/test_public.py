"""Nothing that was released may go. To add to the list: python -m tests.test_public >> tests/public.txt"""

import argparse
import asyncio
import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import pydantic

import remefs
import remefs.middleware
from remefs.api.operations import PUBLIC
from remefs.api.schema import arguments_of, result_of
from remefs.cli import COMMANDS
from remefs.config.presets import SHIPPED, Preset
from remefs.config.rules import Rule
from remefs.config.settings import SETTING_NAMES
from remefs.search.query import OPTIONS
from remefs.serve.mcp_tools import build_server
from remefs.views import control
from tests.support import put

ROOT = Path(__file__).parent.parent
RELEASED = (ROOT / "tests/public.txt").read_text().splitlines()


def commands():
    for name in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"remefs.cli.{name.replace('-', '_')}{'_' * (name == 'import')}").configure(parser)
        yield f"command {name}"
        yield from (f"command {name} {flag}" for action in parser._actions for flag in action.option_strings)


def settings():
    yield from (f"setting {name}" for name in SETTING_NAMES)
    yield from (
        f"setting {kind.__name__}.{field.name}" for kind in (Preset, Rule) for field in dataclasses.fields(kind)
    )
    yield from (f"preset {name}" for name in SHIPPED)
    yield from (f"search {name}" for name in OPTIONS)
    yield from (f"control {name}" for name in control.COMMANDS)


def python():
    def parameters(name, function):
        yield f"python {name}"
        for n, found in enumerate(p for p in inspect.signature(function).parameters.values() if p.name != "self"):
            place = "" if found.kind in (found.KEYWORD_ONLY, found.VAR_KEYWORD) else f" at {n}"
            yield f"python {name} {found.name}{place}"

    for module in (remefs, remefs.middleware):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing):
                yield from parameters(name, thing)
                continue
            yield f"python {name}"
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            yield from (f"python {name}.{field.name}" for field in fields if field.name[0] != "_")
            for member in (member for member in vars(thing) if member[0] != "_"):
                if inspect.isroutine(found := getattr(thing, member)):
                    yield from parameters(f"{name}.{member}", found)


def services():
    for name, operation in PUBLIC.items():
        yield f"http {name}"
        yield from (
            f"http {name} takes {field}"
            for field in arguments_of(operation.function).model_fields
            if field != "rendered"
        )
        results = pydantic.TypeAdapter(result_of(operation.function)).json_schema().get("required", ())
        yield from (f"http {name} gives {field}" for field in results)
    for tool in asyncio.run(build_server(None).list_tools()):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name} {field}" for field in tool.input_schema["properties"])


def surface():
    return [*commands(), *settings(), *python(), *services()]


def test_every_released_name_is_still_there_and_every_new_one_is_listed():
    assert sorted(surface()) == sorted(RELEASED)


def test_every_command_and_setting_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text()
    assert not [name for name in COMMANDS if f"`remefs {name}" not in manual]
    assert not [name for name in SETTING_NAMES if f"`{name}`" not in manual]


def test_every_virtual_path_of_the_manual_answers(services, tmp_path):
    put(tmp_path, "vault/a.md", "Words.\n")
    tree = services().tree
    table = (ROOT / "docs/public.md").read_text().partition("## Virtual paths")[2]
    paths = [path for row in re.findall(r"(?m)^\| (`.*?) \|", table) for path in re.findall("`(.*?)`", row)]
    assert len(paths) > 15
    for path in paths:
        assert tree.find(re.sub("PATH|…", "a.md", path).replace("TIME", "0s").rstrip("/")), path


if __name__ == "__main__":
    print("".join(f"{line}\n" for line in surface() if line not in RELEASED), end="")
