import pytest

from remefs.vault.access import Access
from remefs.vault.changes import Author
from remefs.views.control import Control
from tests.support import put

TEA, KETTLE, BIKE = "Ann drinks oolong tea without sugar.", "The tea kettle is broken.", "The bicycle is in the shed."
NOTES = {
    "notes/my drinks.md": f"{TEA}\n",
    "notes/kitchen.md": f"{KETTLE}\n",
    "team/shed.md": f"{BIKE}\n",
    "notes/茶.md": "小安每天喝乌龙茶。\n",
}


class User:
    def __init__(self, service):
        self.service, self.root, self.search = service, service.home.root, service.search

    def say(self, line):
        Control(self.service.call).obey(line.encode(), Author("ann", "bash"))

    def harness(self, operation, who="ann", folders=(), write=True, **given):
        access = Access().narrowed(list(folders), write=write)
        return self.service.call_as(Author(who, "serve"), access, operation, given)

    def ask(self, method):
        return self.service.call(method)

    def cases(self):
        return [(case["question"], case["kind"], *case["evidence"]) for case in self.ask("cases")]


@pytest.fixture
def users(services, tmp_path):
    def make(name="vault", notes=NOTES, **options):
        for path, text in notes.items():
            put(tmp_path / name, path, text)
        (tmp_path / "remote").mkdir(exist_ok=True)
        return User(services(name, **options))

    return make


@pytest.fixture
def user(users):
    return users()
