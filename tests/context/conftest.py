import functools

import pytest

from remefs.service.desk.operations import perform
from remefs.service.grant import Grant
from remefs.vault.changes import this_process


@pytest.fixture
def desks(services, tmp_path):
    """Writes files, opens their vault, and returns a function that calls its operations."""

    def open_desk(files=None, name="vault", **options):
        for path, text in (files or {}).items():
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        service = services(name, **options)

        def call(service, operation, grant=Grant(), **arguments):  # noqa: B008
            return perform(service, operation, arguments, grant, this_process("test"))

        desk = functools.partial(call, service)
        desk.service = service
        return desk

    return open_desk
