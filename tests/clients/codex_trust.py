"""The step that Codex leaves to its user."""

import json
import subprocess


def trust_of_hooks():
    """What trusting every hook in `/hooks` adds to config.toml."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["codex", "app-server"], text=True, **pipes) as server:
        hello = {"clientInfo": {"name": "remefs-tests", "version": "1"}}
        for number, (method, params) in enumerate({"initialize": hello, "hooks/list": {}}.items()):
            print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
            answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == number)
    hooks = answer["result"]["data"][0]["hooks"]
    assert hooks, "Codex finds no hooks"
    return "".join(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks)
