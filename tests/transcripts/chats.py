"""The same short conversation as each agent stores it."""

import json

ASKED, ANSWERED = "We deploy in Köln on Tuesdays.", "Noted, 周二."
FIRST, SECOND = "2026-03-02T09:00:01.000Z", "2026-03-02T09:05:02.000Z"


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(role, content, uuid, when=FIRST, **more):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "sessionId": "s1", "timestamp": when, "message": message, **more}


def tool_result(output, uuid):
    return claude("user", [{"type": "tool_result", "tool_use_id": "t1", "content": output}], uuid)


def codex(kind, when=FIRST, **payload):
    return {"timestamp": when, "type": kind, "payload": payload}


def openclaw(role, content, name, when=FIRST):
    return {"type": "message", "id": name, "timestamp": when, "message": {"role": role, "content": content}}


def chatgpt(name="c1", title="Deploys", asked=ASKED):
    def node(parent, role, parts, when=None, **more):
        content = {"content_type": "multimodal_text", "parts": parts}
        return {"parent": parent, "message": {"author": {"role": role}, "create_time": when, "content": content} | more}

    mapping = {
        "n0": {"parent": None, "message": None},
        "n1": node("n0", "system", ["NOISE"]),
        "n2": node("n1", "user", ["NOISE"], metadata={"is_visually_hidden_from_conversation": True}),
        "n3": node("n2", "user", [{"content_type": "image_asset_pointer"}, asked], 1772442001.0),
        "n4": node("n3", "assistant", ["NOISE"], recipient="python"),
        "n5": node("n4", "tool", ["NOISE"]),
        "n6": node("n5", "assistant", [ANSWERED + "\ue200cite\ue202turn0search1\ue201"]),
        "n7": node("n3", "assistant", ["NOISE, given up"]),
    }
    return {"id": name, "title": title, "create_time": 1700000000.0, "mapping": mapping, "current_node": "n6"}


CLAUDE_CODE = [
    {"type": "summary", "summary": "NOISE", "leafUuid": "u0"},
    claude("user", "NOISE", "u0", isMeta=True),
    claude("user", [text("<ide_opened_file>NOISE</ide_opened_file>"), text(ASKED)], "u1"),
    claude("assistant", [{"type": "thinking", "thinking": "NOISE"}], "a0"),
    claude("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "NOISE"}}], "a1"),
    tool_result([text("NOISE")], "u2"),
    claude("assistant", [text(f"{ANSWERED} <system-reminder>NOISE\nNOISE</system-reminder>")], "a2", SECOND),
    claude("user", "<command-name>/clear</command-name>\n  <command-args>NOISE</command-args>", "u3"),
    claude("user", "<bash-stdout>NOISE</bash-stdout><bash-stderr></bash-stderr>", "u4"),
    claude("user", "[Request interrupted by user for tool use]", "u5"),
    claude("assistant", [text("API Error: NOISE")], "a3", isApiErrorMessage=True),
    claude("user", "NOISE", "u6", isCompactSummary=True),
    claude("user", ASKED, "u1"),
]
OLDER_CODEX = [
    codex("session_meta", id="s1", instructions="NOISE"),
    codex("response_item", type="message", role="developer", content=[text("NOISE", "input_text")]),
    codex("response_item", type="message", role="user", content=[text("# AGENTS.md instructions\nNOISE")]),
    codex("event_msg", type="user_message", message=ASKED),
    codex("response_item", type="message", role="user", content=[text(ASKED, "input_text")]),
    codex("response_item", type="function_call_output", output="NOISE"),
    codex("event_msg", SECOND, type="agent_message", message=ANSWERED),
    codex("response_item", SECOND, type="message", role="assistant", content=[text(ANSWERED, "output_text")]),
]
NEWER_CODEX = [
    codex("session_meta", id="s1"),
    codex("event_msg", type="item_completed", item={"type": "UserMessage", "content": [text(ASKED)]}),
    codex("event_msg", type="item_completed", item={"type": "Reasoning", "content": [text("NOISE")]}),
    codex(
        "event_msg", SECOND, type="item_completed", item={"type": "AgentMessage", "content": [text(ANSWERED, "Text")]}
    ),
]
OPENCLAW = [
    {"type": "session", "version": 3, "id": "s1", "cwd": "proj"},
    openclaw("user", f"<relevant-memories>\nNOISE\n</relevant-memories>\n{ASKED}", "e1"),
    openclaw("toolResult", [text("NOISE")], "e2"),
    {"type": "custom_message", "id": "e3", "content": "NOISE"},
    openclaw("assistant", [text(ANSWERED)], "e4", SECOND),
    {"type": "compaction", "id": "e5", "summary": "NOISE"},
]
OPENAI = [
    {"role": "system", "content": "NOISE"},
    {"role": "user", "content": ASKED},
    {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "ls", "arguments": "NOISE"}}]},
    {"role": "tool", "content": "NOISE"},
    {"role": "assistant", "content": [text(ANSWERED)]},
]
