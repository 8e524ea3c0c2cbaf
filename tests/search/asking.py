"""Ask a `App` in this process."""

import contextlib

from remefs.vault.home import Home
from tests.opened import OpenVault
from tests.support import eventually, put


def fill(root, notes):
    for path, content in notes.items():
        put(root, path, content)


def settle(service):
    eventually(lambda: service.progress().idle)
    return service


@contextlib.contextmanager
def serving(root, notes, *, sealed=True, embeddings="off"):
    """A service for the tests that share a vault. Unless `sealed`, the notes stay as if just written."""
    home = Home(root)
    home.acquire()
    with contextlib.closing(OpenVault(home, {"embeddings": embeddings})) as service:
        if not sealed:
            service.engine.store.seal = lambda: None
        fill(root, notes)
        yield settle(service) if sealed else service


def ask(service, question, options=""):
    """`options` are written as in a path: `in=daily/k=3`."""
    return service.search(question, [part.replace("%2F", "/").split("=") for part in options.split("/") if part])


def found(service, question, options=""):
    """The paths of the hits, best first."""
    reply = ask(service, question, options)
    assert reply.error is None
    return list(dict.fromkeys(hit.path for hit in reply.hits))


def problems(service):
    return {problem.path: problem.cause for problem in service.status().problems}
