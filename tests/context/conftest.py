import functools

import pytest

from remefs.vault.access import Access
from remefs.vault.changes import this_process


@pytest.fixture
def harnesses(services, tmp_path):
    """Writes files, opens their vault, and returns a function that calls its operations."""

    def open_desk(files=None, name="vault", **options):
        for path, text in (files or {}).items():
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        service = services(name, **options)

        def call(service, operation, access=Access(), **arguments):  # noqa: B008
            return service.call_as(this_process("test"), access, operation, arguments)

        harness = functools.partial(call, service)
        harness.service = service
        return harness

    return open_desk
