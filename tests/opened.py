"""A vault that is open in the test's own process, with short ways to call its operations."""

from remefs.api.operations import _request, perform
from remefs.api.request import Request
from remefs.app.wiring import App
from remefs.rpc.wire import OWN
from remefs.vault.access import Access, Caller
from remefs.views.tree import Tree


class OpenVault(App):
    def call(self, operation, /, *, by=OWN.by, **arguments):
        """As a command or the mount does."""
        return perform(self, Caller(by), operation, **arguments)

    def call_as(self, by, access, operation, arguments):
        """As a user's program does."""
        return perform(self, Caller(by, access, is_program=True), operation, **arguments)

    @property
    def request(self):
        return Request(self, Caller(OWN.by, Access(self.settings.shown, not self.read_only)))

    @property
    def tree(self):
        return Tree(self.call, self.settings)

    def search(self, text, options=(), *, explain=True, only=()):
        caller = Caller(OWN.by, Access(only), is_program=bool(only))
        return _request(self, caller, caller.access.narrowed(self.settings.shown, write=not self.read_only)).search(
            text, options, explain=explain
        )

    def sync(self, options):
        self.sync_now(options)

    def erase(self, path, text):
        return self.call("erase", path=path, text=text)

    def move(self, old, new, by):
        return self.call("move", by=by, old=old, new=new)

    def status(self):
        return self.status_reporter.status()

    def progress(self, *, hurry=False):
        return self.status_reporter.progress(hurry=hurry)
