"""Claude Code's transcripts and hook events, in their documented shapes."""

import json

from tests.support import eventually, remefs

COPY = "session/claude_code/s1.jsonl"


def line(role, text, uuid, **more):
    content = text if role == "user" else [{"type": "text", "text": text}]
    entry = {"type": role, "uuid": uuid, "sessionId": "s1", "timestamp": "2026-03-02T09:00:00.000Z"}
    return json.dumps(entry | {"message": {"role": role, "content": content}} | more, ensure_ascii=False) + "\n"


def event(name, **fields):
    common = {"session_id": "s1", "transcript_path": "~/none.jsonl", "cwd": "/code/shop", "permission_mode": "default"}
    return json.dumps(common | {"hook_event_name": name} | fields)


def hook(vault, name, *options, **fields):
    return remefs("hook", "--vault", vault, *options, input=event(name, **fields)).stdout


def recalled(vault, prompt, *options, **fields):
    """The context for a prompt, once there is any. On a busy machine the owner may take more than one prompt."""
    answer = eventually(lambda: hook(vault, "UserPromptSubmit", *options, prompt=prompt, **fields))
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"]
