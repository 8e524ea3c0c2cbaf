import contextlib
import threading

from tests.chat import ChatServer, faithful
from tests.context.test_window import long_chat
from tests.mount.tools import watchdog
from tests.support import eventually, put
from tests.transcripts.chats import jsonl


def test_a_mounted_window_is_read_while_the_model_is_still_capturing(mounts, tmp_path):
    mount, may_answer = mounts(), threading.Event()
    put(mount.source, "session/work/a.jsonl", jsonl(*long_chat()))
    with contextlib.closing(ChatServer()) as chat, watchdog(tmp_path):
        chat.script = lambda request: may_answer.wait(60) and faithful(request)
        mount.mount("embeddings=off,capture=manual,summarize_when_compact=on", chat.environment)
        page = (mount / "view/window/budget=1000/work/a.md").read_bytes()
        assert b"Fixed bug 39." in page
        assert len(page) <= 4000
        eventually(lambda: chat.requests)
        assert "Miso" in (mount / "view/context/what is my cat called.md").read_text()
        assert not list(mount.source.glob("daily/*/*.md"))
        may_answer.set()
        eventually(lambda: list(mount.source.glob("daily/*/*.md")))
