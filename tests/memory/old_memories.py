"""Made-up exports, in the shapes that other programs give them."""

NO_PARENT = "00000000-0000-4000-8000-000000000000"
CLAUDE_MD = """\
# My instructions

@~/.claude/more.md
<!-- A note to myself. -->
I am allergic to sesame.
Keep answers short, and put the
example first.

## Python

- Use uv, not pip
  - even in CI
- Before a commit:
  ```sh
  ruff check .
  ```

## Never

1. Push to main

| tool | use |
|---|---|
| sudo | in scripts |

<!-- remefs:begin (`remefs connect` rewrites this section) -->
- NOISE
<!-- remefs:end -->
"""
BASIC_MEMORY = """\
---
title: Kiln Firing
type: note
permalink: studio/kiln-firing
---

# Kiln Firing

- [method] Bisque firing goes to cone 04 #pottery (in the small kiln)
- [ ] Order new shelves
- requires [[Glaze Recipes]]
"""


def claude_message(uuid, parent, sender, text, minute, **more):
    content = [{"type": "thinking", "thinking": "NOISE"}, {"type": "text", "text": text}]
    message = {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "text": f"NOISE {text}"}
    return message | {"content": content, "created_at": f"2026-03-02T09:{minute:02}:00.000000Z"} | more


def claude_chat(account="a1"):
    files = {"attachments": [{"file_name": "../lease.pdf", "extracted_content": "The walrus may stay."}]}
    files["files"] = [{"file_name": "../lease.pdf"}, {"file_name": "door.png"}]
    messages = [
        claude_message("m1", NO_PARENT, "human", "I moved to Porto.", 0, **files),
        claude_message("m3", "m1", "assistant", "Welcome to Porto.", 2),
        claude_message("m2", "m1", "assistant", "NOISE, given up", 1),
    ]
    return {"uuid": f"c-{account}", "name": "Moving", "account": {"uuid": account}, "chat_messages": messages}


CLAUDE_AI = {
    "conversations.json": [claude_chat()],
    "projects/p1.json": {
        "uuid": "p1",
        "name": "Garden",
        "description": "Beds behind the house.",
        "prompt_template": "Always give Latin names.",
        "docs": [{"filename": "beds.md", "content": "Leeks are in bed two."}],
        "updated_at": "2026-02-01T10:00:00+00:00",
    },
    "memories/a1.json": {
        "account_uuid": "a1",
        "conversations_memory": "**Work context**\n\nInes works as a nurse at the harbour clinic.",
        "project_memories": {"p1": "The soil is heavy clay."},
        "memory_files": [
            {"path": "/pets.md", "content": "- [stated] Has a cat named Mel", "updated_at": "2026-04-05T10:00:00Z"}
        ],
    },
    "users.json": [{"uuid": "a1"}],
}
MEM0 = {
    "results": [
        {"id": "1", "memory": "Is allergic to walnuts", "user_id": "ana", "created_at": "2025-07-20T23:30:00-07:00"},
        {"id": "2", "memory": "Lives in Graz", "user_id": "../Ben", "created_at": "2025-01-02", "updated_at": None},
        {"id": "3", "memory": "Plays the oboe", "userId": "ana", "createdAt": "2025-08-01T10:00:00.000Z"},
        {"id": "4", "memory": "NOISE, nobody's"},
    ]
}


def chatgpt_chat(day, *messages):
    said = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hello there."]}}
    nodes = {f"n{n}": {"parent": f"n{n - 1}" if n else None, "message": m} for n, m in enumerate((*messages, said))}
    return {"id": f"c{day}", "title": "Hello", "create_time": 1772442000.0 + day * 86400, "mapping": nodes}


def saved(text):
    return {"author": {"role": "assistant"}, "recipient": "bio", "content": {"content_type": "text", "parts": [text]}}


def listed(text):
    content = {"content_type": "model_editable_context", "model_set_context": text}
    return {"author": {"role": "assistant"}, "content": content}


def custom(about, how):
    wrapped = {"user_profile": f"NOISE\nUser profile:\n```{about}```", "user_instructions": f"NOISE:\n```{how}```"}
    return {"author": {"role": "user"}, "content": {"content_type": "user_editable_context"} | wrapped}


CHATGPT = {
    "conversations-000.json": [
        chatgpt_chat(3, saved("Forget that the user keeps bees.")),
        chatgpt_chat(2, saved("User is learning Czech."), custom("I live in Brno.", "Use metric units.")),
    ],
    "conversations-001.json": [
        chatgpt_chat(1, listed("1. [2025-05-02]. User is vegetarian.\n\n2. [2025-06-01]. User keeps bees.")),
        chatgpt_chat(0, saved("NOISE, deleted since"), custom("NOISE, outdated", "")),
    ],
}
