"""Sound input of each kind, for the fuzzer to start from."""

import json

from tests.transcripts import chats

SENTENCES = [
    "I live in Leeds, and I moved there 3 years ago. We met last Friday, on 3 March 2024 at 10:30.",
    "The meeting is Friday at 3.\nsorry, at 4\nNo, I meant next week, not in May 2023.",
    "Ana said: I don't like tea anymore; my favourite drink is coffee. Remind me to call Dr. Wu tomorrow!",
    "我住在杭州，上周三搬到了成都。抱歉，是2024年3月5日。记得明天给小王发《报告》，三天前说过。",
    "Call +44 20 7946 0958 or ana@example.org, password: hunter22, Bearer abcdefgh12345678 sk-Abcdefgh12345678xy",
    "-----BEGIN PRIVATE KEY-----\nQUJDREVGR0g=\n-----END PRIVATE KEY-----\nhttps://ana:secret@example.org/x",
    "It turns out the fix is `ls -l`. ```sh\nrun\n``` <memory1 a=1>x</memory1> TODO: ship\n- [ ] pack",
]
DATES = ["2024-03-09", "9th of March, 2024", "Mar 9 2024", "2024年3月9日", "13/02/2024", "1709942400", "20240309T1405"]
DATES += [
    "2026-03-10T14:05:00+08:00",
    "14:05",
    "10m ago",
    "yesterday",
    "last 3 weeks",
    "去年春天",
    "in the past 2 years",
]
LINKS = [
    'See [[wiki/tea#Green tea|tea]], ![[a.png]], [b](<my note.md#L3-L5> "t"), [c](a%20(b).md) and `[[no]]` #tag/sub',
    "| [[茶\\|tea]] | [source](<a%23b.md#^c1>) |\n```\n[[code]]\n```\n",
]
CLAIMS = [
    "- Ana lives in Graz. #fact #home (mentions:: [[wiki/graz]]) (since 2024-03-10) [[session/a.jsonl#L1]]"
    " %%owner=dream confidence=0.8 seen=2024-04-01 minute=60 made=2024-03-11 keys=ab12 seal=123456 echo%% ^c4f1a2b3c",
    "- ~~用户住在杭州。~~ #fact (2023-01-01 to 2024-03-10) [source](<a b.md#L2>) "
    "%%owner=dream next=c4f1a2b3c%% ^c00000001",
    "1. [x] Pay the rent #open-item #pinned (since 2024-01-01, expired 2024-02-01) [[Graz]] ^rent",
]
HEADERS = [
    "---\ntitle: Tea\naliases: [Cha, 茶]\ntags:\n  - drink\n"
    "date: 2024-03-09\na: &a {b: 'c'}\nd: *a\ne: |\n  f\n---\n# Tea\n",
    '---\nname: "talk"\nsource_conversation: "[[session/a.jsonl]]"\nsource_lines: "1-2"\n---\n'
    "- I live in Leeds. #fact\n",
]
NOTES = [
    HEADERS[0] + "\n\n".join([*SENTENCES[:4], "Title\n===", "## 2024-03-09", *LINKS, *CLAIMS]) + "\n",
    HEADERS[1] + "".join(f"- {line} [[session/a.jsonl#L1]]\n" for line in SENTENCES[:4]),
    "<!-- notes:auto -->\n- [[daily/2024-03-09/a.md]] name: a\n<!-- /notes:auto -->\n"
    "## x (extractive)\n\n- y ^x123456\n",
]
TABLES = ['sep=;\nReport\nname;2023;2024\n"a\nb";1,5;3 kg\n茶;2024-03-09T10:00;$4\n', "a,b\n1,2\n"]
_CALL = {
    "id": "t1",
    "type": "function",
    "function": {"name": "TodoWrite", "arguments": '{"todos": [{"content": "a"}]}'},
}
_USE = {
    "type": "tool_use",
    "id": "t1",
    "name": "TodoWrite",
    "input": {"todos": [{"content": "a", "status": "pending"}]},
}
TRANSCRIPTS = [
    *(chats.jsonl(*rows) for rows in (chats.CLAUDE_CODE, chats.OLDER_CODEX, chats.NEWER_CODEX, chats.OPENCLAW)),
    chats.jsonl(*chats.OPENAI, {"role": "assistant", "tool_calls": [_CALL]}, {"role": "tool", "tool_call_id": "t1"}),
    chats.jsonl(chats.claude("assistant", [_USE], "a1"), chats.tool_result("done " * 60, "u1")),
    chats.jsonl(*({"role": "user", "content": text, "timestamp": chats.FIRST} for text in SENTENCES)),
]
EXPORTS = [json.dumps([chats.chatgpt()]), json.dumps({"messages": chats.OPENAI})]
MARKDOWN_CHATS = ["**Ana** (10:00): I live in Leeds.\nAI: Noted.\nmore words\n\n## User\n[2024-03-09] 我：你好\n"]
SETTINGS = [
    'embeddings = "off"\ndream = "*/5 3 1,2 * MON#2"\nquiet_hours = "23:00-06:00"\nfade_days = 3\npoll = 1.5\n',
    'preset = "x"\n[presets.x]\nfolders = ["a"]\nfolder_weights = { a = 2 }\nmask_patterns = ["a{2}(b)"]\nhops = 1\n',
    'layout = "light"\n[rules.tea]\nconflict = "both"\nttl_days = 30\n',
]
SKILLS = [
    '---\ndescription: "Tea"\ncues: [tea, 茶]\nstages: capture, dream\nenabled: true\n---\nKeep the kind of tea.\n'
]
TOPICS = ["version: 2\ndate: '2024-03-09'\ntopics:\n- title: Tea\n  reason: 喝茶\n  paths: [a.md]\n- Coffee\n"]
QUESTIONS = ['{"question": "where?", "evidence": ["Leeds"], "kind": 1}\n{"question": "哪里", "evidence": "杭州"}\n']
PATHS = [
    "search/in=digest/tag=tea/since=2024-03/until=2024-03-09/asof=yesterday/k=3/where did I live 3 years ago?.md",
    "search/budget=500/hops=1/preset=support/上周三的%2F茶.json",
    *("view/context/budget=300/tea last week.md", "view/window/budget=200/a.md", "view/review/r0123456789ab.md"),
    *(f"view/{view}/digest/wiki/tea.md" for view in ("links", "outline", "text", "history", "at/1h", "at/2099-03-09")),
]
