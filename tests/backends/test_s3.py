import base64
import hashlib
import http.server
import io
import threading

import pytest
from remefs_backends import s3 as backend
from remefs_backends.s3 import PART_SIZE, S3Store
from remefs_backends.store import ABSENT, Changed, Refused, StoreError

from tests import s3


@pytest.fixture
def answering(monkeypatch):
    """Makes a store whose server gives one answer to everything. Its message repeats the keys, as some do."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body.encode())

        do_PUT = do_GET

        def log_message(self, *_):
            pass

    def make(status, code=None):
        error = f"<Error><Code>{code}</Code><Message>{s3.KEY} {s3.SECRET}</Message></Error>"
        server.status, server.body = status, error if code else "<html><body>Welcome</body></html>"
        return S3Store("s3://team/memory")

    with http.server.HTTPServer((s3.HOST, 0), Handler) as server:
        for name, value in s3.environment(f"http://{s3.HOST}:{server.server_port}").items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield make
        server.shutdown()


CALLS = {
    "list": lambda store: list(store.list("")),
    "get": lambda store: store.get("a.md", io.BytesIO()),
    "put": lambda store: store.put("a.md", io.BytesIO(b"text")),
    "create": lambda store: store.put("a.md", io.BytesIO(b"text"), expect=ABSENT),
}


@pytest.mark.parametrize(
    ("call", "status", "code", "kind", "words"),
    [
        ("list", 403, "InvalidAccessKeyId", StoreError, "refused the keys"),
        ("list", 403, "RequestTimeTooSkewed", StoreError, "clock is wrong"),
        ("put", 403, "AccessDenied", StoreError, "access to s3://team/memory is denied"),
        ("get", 403, "InvalidObjectState", Refused, "a.md in s3://team/memory may not be read"),
        ("put", 409, "OperationAborted", StoreError, "tried again"),
        ("create", 409, "ConditionalRequestConflict", Changed, "a.md"),
        ("create", 501, "NotImplemented", Refused, "NotImplemented"),
        ("list", 403, "PathStyleDomainForbidden", StoreError, "addressing_style virtual"),
        ("put", 400, "XAmzContentSHA256Mismatch", StoreError, "AWS_REQUEST_CHECKSUM_CALCULATION"),
        ("list", 404, None, StoreError, "check AWS_ENDPOINT_URL"),
        *((call, 200, None, StoreError, "does not speak S3") for call in ("list", "get", "put")),
    ],
)
@pytest.mark.slow
def test_a_refusal_names_its_cause_and_no_key(answering, call, status, code, kind, words):
    with pytest.raises(kind, match=words) as raised:
        CALLS[call](answering(status, code))
    assert raised.type is kind and s3.KEY not in str(raised.value) and s3.SECRET not in str(raised.value)


def test_a_password_in_a_malformed_endpoint_is_not_repeated(answering, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{s3.KEY}:{s3.SECRET}@{s3.HOST}")
    with pytest.raises(StoreError, match=rf"Invalid endpoint: {s3.HOST}\)"):
        answering(200)


def test_keys_that_are_put_right_are_used_without_a_restart(s3_server, s3_bucket, monkeypatch, tmp_path):
    def write_keys(secret):
        file.write_text(f"[default]\naws_access_key_id = {s3.KEY}\naws_secret_access_key = {secret}\n")

    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file := tmp_path / "credentials"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    store = S3Store(s3_bucket.url)
    with pytest.raises(StoreError, match="there are no S3 keys"):
        list(store.list(""))
    if s3_server.is_real:
        write_keys("revoked")
        with pytest.raises(StoreError, match="refused the keys"):
            list(store.list(""))
    write_keys(s3.SECRET)
    assert list(store.list("")) == []


def test_a_refused_upload_leaves_no_parts_behind(s3_server, s3_bucket):
    if not s3_server.is_real:
        pytest.skip("moto has no conditions on multipart uploads")
    s3_bucket.put("a", b"theirs")
    with pytest.raises(Changed):
        S3Store(s3_bucket.url).put("a", io.BytesIO(bytes(PART_SIZE + 1)), expect=ABSENT)
    assert not s3_server.client.list_multipart_uploads(Bucket=s3.BUCKET).get("Uploads")


def uploads_of(store):
    """Fills with the headers and the body of each PUT."""
    seen = []

    def note(request, **_):
        if request.method == "PUT":
            body = request.body if isinstance(request.body, bytes) else request.body.read()
            seen.append(({name.lower(): value for name, value in request.headers.items()}, body))
            request.reset_stream()

    store._client.meta.events.register("before-send.s3", note)
    return seen


@pytest.mark.parametrize("size", [0, 5, 2 << 20, PART_SIZE + 1])
def test_every_body_has_the_checksum_that_object_lock_needs(s3_bucket, size):
    store = S3Store(s3_bucket.url)
    seen = uploads_of(store)
    store.put("a", io.BytesIO(b"x" * size))
    assert s3_bucket.get("a") == b"x" * size and seen
    for headers, body in seen:
        assert headers["content-md5"] == base64.b64encode(hashlib.md5(body).digest())
        assert "x-amz-checksum-crc32" not in headers


@pytest.mark.parametrize(("size", "asks"), [(0, False), (2000, False), (2 << 20, True)])
def test_only_a_large_body_waits_for_the_servers_leave(answering, size, asks):
    seen = uploads_of(store := answering(200))
    with pytest.raises(StoreError, match="does not speak S3"):
        store.put("a", io.BytesIO(bytes(size)))
    assert ("expect" in seen[0][0]) == asks


@pytest.mark.parametrize("where", ["variable", "file"])
def test_the_users_choice_of_checksum_is_kept(s3_bucket, monkeypatch, tmp_path, where):
    (file := tmp_path / "config").write_text("[default]\nrequest_checksum_calculation = when_supported\n")
    choices = {"variable": ("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported"), "file": ("AWS_CONFIG_FILE", file)}
    monkeypatch.setenv(*map(str, choices[where]))
    store = S3Store(s3_bucket.url)
    seen = uploads_of(store)
    store.put("a", io.BytesIO(b"text"))
    assert "x-amz-checksum-crc32" in seen[0][0] and "content-md5" not in seen[0][0]


def test_tencent_and_alibaba_get_the_bucket_in_the_host_unless_the_user_chose(answering, monkeypatch, tmp_path):
    wanting = ["https://cos.ap-beijing.myqcloud.com", "https://OSS-cn-hangzhou.aliyuncs.com:443/"]
    assert list(filter(backend._wants_bucket_in_host, [*wanting, "http://nas/.myqcloud.com"])) == wanting
    monkeypatch.setattr(backend, "_BY_HOST", (s3.HOST,))
    assert answering(200)._client.meta.config.s3["addressing_style"] == "virtual"
    (file := tmp_path / "config").write_text("[default]\ns3 =\n  addressing_style = path\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(file))
    assert answering(200)._client.meta.config.s3["addressing_style"] == "path"


def test_a_prefix_does_not_see_one_that_starts_alike(s3_bucket):
    s3_bucket.put("a.md", b"")
    assert list(S3Store(s3_bucket.url[:-1]).list("")) == []
    assert [entry.key for entry in S3Store(f"{s3_bucket.url}/").list("")] == ["a.md"]
