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


def gemini(kind, content, id_, **more):
    return {"id": id_, "timestamp": FIRST, "type": kind, "content": content, **more}


def opencode(role, id_, *parts, **more):
    return {"info": {"id": id_, "role": role, "time": {"created": 1772442001000}, **more}, "parts": list(parts)}


def opencode_tool(name, **state):
    return {"type": "tool", "tool": name, "callID": "c1", "state": state}


def cursor(role, *texts):
    return {"role": role, "message": {"content": list(map(text, texts))}}


def blob(role, words):
    return {"type": "api-request-blob", "sessionId": "s1", "message": {"role": role, "content": [text(words)]}}


GEMINI_HEADER = {"sessionId": "s1", "projectHash": "9f", "startTime": FIRST, "kind": "main"}
_READ = {"id": "c1", "name": "read_file", "args": {"file_path": "a.txt"}}
_RESPONSE = [{"functionResponse": {"id": "c1", "response": {"output": "pears"}}}]
_WITH_RECALL = [{"text": ASKED}, {"text": "<hook_context>&lt;recalled-memory&gt;NOISE</hook_context>"}]
GEMINI = [
    GEMINI_HEADER,
    gemini("user", [{"text": "<session_context>\nNOISE\n</session_context>"}], "g0"),
    gemini("user", [{"text": ASKED}], "g1"),
    {"$set": {"lastUpdated": FIRST}},
    gemini("gemini", ANSWERED, "g2", thoughts=[{"description": "NOISE"}]),
    gemini("gemini", ANSWERED, "g2", toolCalls=[_READ]),
    gemini("gemini", ANSWERED, "g2", toolCalls=[_READ | {"result": _RESPONSE}]),
    gemini("user", _RESPONSE, "g3"),
    gemini("info", "NOISE", "g4"),
    {"$patch": {"updates": [{"id": "g1", "content": _WITH_RECALL}]}},
    {
        "$set": {
            "messages": [
                gemini("user", [{"text": "<state_snapshot>NOISE</state_snapshot>"}], "g5"),
                gemini("gemini", [{"text": "Got it. Thanks for the additional context!"}], "g6"),
                gemini("user", _WITH_RECALL, "g1"),
                gemini("gemini", [{"text": "NOISE", "thought": True}, {"text": ANSWERED}], "g2"),
            ]
        }
    },
    {"$rewindTo": "g5"},
]
OPENCODE = [
    opencode("user", "m1", text(f'"{ASKED}"'), text("NOISE") | {"synthetic": True}, summary={"diffs": ["NOISE"]}),
    opencode("assistant", "m2", text("NOISE", "reasoning"), opencode_tool("read", input={}, output="pears")),
    opencode("assistant", "m3", text(ANSWERED)),
    opencode("user", "m4", {"type": "compaction"}),
    opencode("assistant", "m5", text("NOISE"), summary=True),
]
CURSOR = [
    cursor(
        "user", f"<timestamp>Monday, Mar 2, 2026, 12:00 PM (UTC+3)</timestamp>\n<user_query>\n{ASKED}\n</user_query>"
    ),
    cursor("assistant", "[REDACTED]"),
    cursor("assistant", f"{ANSWERED}\n\n[REDACTED]"),
    {"type": "turn_ended", "status": "success"},
]
CLAUDE_CODE_WITH_REQUESTS = [
    {"type": "atis-latch", "atis": "NOISE", "sessionId": "s1"},
    claude("user", ASKED, "u1"),
    {"type": "attachment", "uuid": "x1", "parentUuid": "u1", "sessionId": "s1", "attachment": {"text": "NOISE"}},
    {"type": "api-request-shape", "shape": {"system": "NOISE"}},
    blob("user", f"NOISE {ASKED}"),
    tool_result("pears", "u2") | {"toolUseResult": {"stdout": "NOISE"}},
    claude("assistant", [text(ANSWERED)], "a1"),
    blob("assistant", f"NOISE {ANSWERED}"),
]
