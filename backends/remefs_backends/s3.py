"""A store in an S3 bucket. Keys, profile, region and endpoint come from the usual `AWS_*` settings."""

import base64
import contextlib
import hashlib
import io
import itertools
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any
from urllib.parse import urlsplit

import boto3
import botocore.exceptions as boto
import botocore.parsers
import botocore.session
import urllib3.exceptions
from botocore.config import Config

from remefs_backends.store import ABSENT, Changed, Entry, Refused, StoreError

PART_SIZE = 16 * 1024 * 1024
_MOST_PARTS = 10_000
_SMALL = 1 << 20
_KEYS_NAMED = 5
_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken")
_BAD_KEY = ("KeyTooLongError", "InvalidObjectName", "ExistingObjectIsFile", "ExistingObjectIsDirectory", "InvalidURI")
_BY_HOST = (".aliyuncs.com", ".myqcloud.com", ".tencentcos.cn")
"""Stores that want the bucket in the host's name: Alibaba OSS and Tencent COS."""
_NOT_BY_PATH = ("PathStyleDomainForbidden", "SecondLevelDomainForbidden", "VirtualHostDomainRequired")
_CHECKSUMS = ("request_checksum_calculation", "response_checksum_validation")
_NETWORK: tuple[type[Exception], ...] = (
    *(boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError),
    *(urllib3.exceptions.HTTPError, botocore.parsers.ResponseParserError),
)
_clients = weakref.WeakValueDictionary[frozenset[tuple[str, str]], Any]()
"""By environment. Stores that are open together share a client, which takes a tenth of a second to make."""
_connecting = threading.Lock()


class S3Store:
    keeps_tags = True

    def __init__(self, url: str) -> None:
        self.name = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/" if prefix.strip("/") else ""
        self._connected: Any = None
        self._endpoint = _endpoint_of(self._client)

    @property
    def _client(self) -> Any:
        if client := self._connected:
            return client
        with _connecting:
            environment = frozenset(os.environ.copy().items())
            client = self._connected = _clients[environment] = _clients.get(environment) or _connect()
            self._endpoint = _endpoint_of(client)
            return client

    def list(self, prefix: str) -> Iterator[Entry]:
        with self._errors():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix
            )
            for page in pages:
                if "IsTruncated" not in page and "Name" not in page:
                    raise self._not_s3()
                for item in page.get("Contents", ()):
                    if not item["Key"].endswith("/"):
                        yield Entry(item["Key"].removeprefix(self._prefix), self._etag(item), item["Size"])

    def head(self, key: str) -> Entry | None:
        with contextlib.suppress(_Missing), self._errors(key):
            reply = self._client.head_object(**self._at(key))
            return Entry(key, self._etag(reply), reply["ContentLength"])
        return None

    def get(self, key: str, into: IO[bytes]) -> Entry | None:
        with contextlib.suppress(_Missing), self._errors(key, reading=True):
            reply = self._client.get_object(**self._at(key))
            with contextlib.closing(reply["Body"]) as body:
                size = sum(into.write(chunk) for chunk in body.iter_chunks(1 << 20))
            if not size and self.head(key) is None:  # SeaweedFS gives out a folder as an empty object.
                return None
            metadata = {name.lower(): value for name, value in reply["Metadata"].items()}
            return Entry(key, self._etag(reply), size, metadata.get("remefs"))
        return None

    def put(
        self, key: str, data: IO[bytes], *, tag: str | None = None, mode: int = 0o666, expect: str | None = None
    ) -> str:
        if "\\" in key and key not in {entry.key for entry in self.list(key[: key.rfind("/") + 1])}:
            raise Refused("some stores turn a backslash into a slash, which would make it another file")
        size = data.seek(0, os.SEEK_END)
        data.seek(0)
        about = self._at(key) | {"Metadata": {"remefs": tag} if tag else {}}
        condition = {} if expect is None else {"IfNoneMatch": "*"} if expect == ABSENT else {"IfMatch": f'"{expect}"'}
        try:
            with self._errors(key, conditional=bool(condition)):
                if size > PART_SIZE:
                    return self._put_in_parts(key, data, size, about, condition)
                body = data.read() if size <= _SMALL else _Part(data, 0, size)
                return self._etag(self._client.put_object(**self._checked(body), **about, **condition))
        except _Missing:
            if expect:
                raise Changed(key) from None
            raise StoreError(
                f"{self._endpoint} answered 404 to a write; check the bucket and AWS_ENDPOINT_URL"
            ) from None

    def delete(self, key: str, *, expect: str | None = None) -> None:
        with contextlib.suppress(_Missing), self._errors(key, conditional=bool(expect)):
            self._client.delete_object(**self._at(key), **({"IfMatch": f'"{expect}"'} if expect else {}))

    def restrict(self, key: str, mode: int) -> None:
        """Objects have no modes."""

    def purge(self, wanted: Callable[[str], bool]) -> None:
        with self._errors():
            kept: dict[str, str] = {}
            for key, version in [old for old in self._old_versions() if wanted(old[0])]:
                if key not in kept and (code := self._delete_version(key, version)):
                    kept[key] = code
        if kept:
            keys = sorted(kept, key=lambda key: (key.startswith("."), key))
            names = ", ".join(keys[:_KEYS_NAMED]) + (" and more" if len(keys) > _KEYS_NAMED else "")
            raise Refused(
                f"{self.name} keeps old versions of {names}, and refuses to delete them ({kept[keys[0]]});"
                " allow s3:DeleteObjectVersion or wait for their lock to end, then run `remefs sync`"
            )

    def _old_versions(self) -> Iterator[tuple[str, str]]:
        """Delete markers come last: without its marker, a version that stays would be the object again."""
        markers = []
        try:
            pages = self._client.get_paginator("list_object_versions").paginate(
                Bucket=self._bucket, Prefix=self._prefix
            )
            for page in pages:
                for item in page.get("Versions", ()):
                    if not item["IsLatest"]:
                        yield item["Key"].removeprefix(self._prefix), item["VersionId"]
                markers += page.get("DeleteMarkers", ())
        except boto.ClientError as error:
            if (code := _refusal(error)) is None:
                raise
            if self._is_versioned():
                raise Refused(
                    f"{self.name} keeps old versions of objects, and refuses to list them ({code});"
                    " allow s3:ListBucketVersions and s3:DeleteObjectVersion, then run `remefs sync`"
                ) from None
        yield from ((item["Key"].removeprefix(self._prefix), item["VersionId"]) for item in markers)

    def _delete_version(self, key: str, version: str) -> str | None:
        """Returns the store's code if it refuses."""
        try:
            self._client.delete_object(**self._at(key), VersionId=version)
        except boto.ClientError as error:
            if (code := _refusal(error)) or error.response["ResponseMetadata"].get("HTTPStatusCode") == 404:
                return code
            raise
        return None

    def _is_versioned(self) -> bool:
        """Keys that may not ask the bucket can still see whether an object has a version."""
        keys = itertools.islice((entry.key for entry in self.list(".remefs/")), _KEYS_NAMED)
        return any(self._client.head_object(**self._at(key)).get("VersionId", "null") != "null" for key in keys)

    def _put_in_parts(
        self, key: str, data: IO[bytes], size: int, about: dict[str, Any], condition: dict[str, str]
    ) -> str:
        upload = self._at(key) | {"UploadId": self._client.create_multipart_upload(**about)["UploadId"]}
        step, parts = max(PART_SIZE, size // _MOST_PARTS + 1), []
        try:
            for n, start in enumerate(range(0, size, step), 1):
                part = _Part(data, start, min(start + step, size))
                reply = self._client.upload_part(**self._checked(part), PartNumber=n, **upload)
                parts.append({"PartNumber": n, "ETag": reply["ETag"]})
            done = self._client.complete_multipart_upload(MultipartUpload={"Parts": parts}, **upload, **condition)
            return self._etag(done)
        except BaseException:  # Parts that are left behind are billed, and no listing shows them.
            with contextlib.suppress(boto.BotoCoreError, boto.ClientError):
                self._client.abort_multipart_upload(**upload)
            raise

    def _checked(self, body: "bytes | _Part") -> dict[str, Any]:
        """A bucket with Object Lock takes no body without a checksum. MD5 is the one that all stores know."""
        if self._client.meta.config.request_checksum_calculation != "when_required":
            return {"Body": body}
        digest = hashlib.md5(usedforsecurity=False)
        for piece in [body] if isinstance(body, bytes) else iter(lambda: body.read(_SMALL), b""):
            digest.update(piece)
        if isinstance(body, _Part):
            body.seek(0)
        return {"Body": body, "ContentMD5": base64.b64encode(digest.digest()).decode()}

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _etag(self, reply: dict[str, Any]) -> str:
        if "ETag" not in reply:  # A hotel's login page, say.
            raise self._not_s3()
        return str(reply["ETag"]).strip('"')

    def _not_s3(self) -> StoreError:
        return StoreError(f"the endpoint {self._endpoint} does not speak S3; check the network and AWS_ENDPOINT_URL")

    @contextlib.contextmanager
    def _errors(self, key: str | None = None, *, conditional: bool = False, reading: bool = False) -> Iterator[None]:
        # A server's own message is left out, since some repeat the access key in it.
        try:
            yield
        except boto.ClientError as error:
            raise self._explain(error.response, key, conditional, reading) from None
        except (boto.NoCredentialsError, boto.PartialCredentialsError):
            self._read_keys_again()
            raise StoreError(
                "there are no S3 keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
            ) from None
        except boto.ParamValidationError:
            raise StoreError(f"{self._bucket!r} is not a valid name for a bucket") from None
        except UnicodeEncodeError:
            raise Refused("the name is not UTF-8") from None
        except _NETWORK as error:
            reason = type(error).__name__
            raise StoreError(
                f"cannot reach the endpoint {self._endpoint} ({reason}); check the network and AWS_ENDPOINT_URL"
            ) from None
        except boto.BotoCoreError as error:
            self._read_keys_again()
            raise StoreError(
                f"cannot use the S3 keys or settings ({type(error).__name__}); sign in again, or check AWS_PROFILE"
            ) from None

    def _read_keys_again(self) -> None:
        """A client reads them once, and a mount must not need restarting when they are put right in ~/.aws."""
        with _connecting:
            _clients.clear()
            self._connected = None

    def _explain(self, response: dict[str, Any], key: str | None, conditional: bool, reading: bool) -> Exception:
        code, status = response.get("Error", {}).get("Code", ""), response["ResponseMetadata"].get("HTTPStatusCode")
        if code == "NoSuchBucket":
            return StoreError(
                f"the bucket {self._bucket} does not exist at {self._endpoint}; create it, or check the name"
            )
        if code == "RequestTimeTooSkewed":
            return StoreError(f"{self._endpoint} refuses requests because this machine's clock is wrong; set it")
        if code in _NOT_BY_PATH:
            self._read_keys_again()
            return StoreError(
                f"{self._endpoint} wants the bucket in the host's name ({code});"
                " run `aws configure set s3.addressing_style virtual`, or set that in ~/.aws/config"
            )
        about = f"{code} {response.get('Error', {}).get('Message', '')}"
        if status in (400, 501) and re.search("(?i)checksum|content-?(md5|sha256)|digest|aws-chunked", about):
            return StoreError(
                f"{self._endpoint} refuses the checksum of a request, or wants another ({code[:60]});"
                " set AWS_REQUEST_CHECKSUM_CALCULATION to when_supported for CRC32, or to when_required for MD5"
            )
        if reading and code in ("AccessDenied", "InvalidObjectState"):
            return Refused(f"{key} in {self.name} may not be read ({code}); check its policy and storage class")
        if code in _WRONG_KEYS or status in (401, 403):
            self._read_keys_again()
        if code in _WRONG_KEYS:
            return StoreError(
                f"{self._endpoint} refused the keys ({code}); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        if status in (401, 403):
            return StoreError(f"access to {self.name} is denied ({code}); check the keys and the bucket's policy")
        if key is not None:
            if status == 404:
                return _Missing()
            if code in _BAD_KEY or code == "NotImplemented" or status == 501:
                return Refused(f"the store refused it ({code})")
            if conditional and status in (409, 412):
                return Changed(key)
        passing = status in (408, 409, 429) or status >= 500 or code == "RequestTimeout"
        advice = "it will be tried again" if passing else "check AWS_ENDPOINT_URL and AWS_DEFAULT_REGION"
        return StoreError(f"the endpoint {self._endpoint} answered {status} ({code[:60]}); {advice}")


def _refusal(error: Any) -> str | None:
    """The code of an answer that asking again will not change."""
    code, status = (
        error.response.get("Error", {}).get("Code", ""),
        error.response["ResponseMetadata"].get("HTTPStatusCode"),
    )
    return str(code or status)[:60] if status in (400, 403, 405, 501) and code not in _WRONG_KEYS else None


class _Missing(Exception):
    pass


class _Part(io.RawIOBase):
    """A stretch of a file, read as it is sent. boto3 rewinds it to sign it, and to try again."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._start, self._end = file, start, end
        file.seek(start)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek((self._start, self._file.tell(), self._end)[whence] + offset) - self._start

    def read(self, size: int = -1) -> bytes:
        left = self._end - self._file.tell()
        return self._file.read(left if size < 0 else min(size, left))


def _endpoint_of(client: Any) -> str:
    where = urlsplit(client.meta.endpoint_url)
    return f"{where.scheme}://{where.netloc.rpartition('@')[2]}"


def _wants_bucket_in_host(endpoint: str) -> bool:
    return (urlsplit(endpoint).hostname or "").endswith(_BY_HOST)


def _connect() -> Any:
    config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=256,
        parameter_validation=False,
    )
    try:
        core = botocore.session.get_session()
        # No time in a reply is used, and parsing them is most of the cost of a listing.
        core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
        for name in _CHECKSUMS:  # Several stores reject the ones that boto3 adds by default.
            if not os.environ.get(f"AWS_{name.upper()}"):
                core.set_config_variable(name, core.get_scoped_config().get(name, "when_required"))
        session = boto3.Session(botocore_session=core)
        client = session.client("s3", config=config)
        chosen = (client.meta.config.s3 or {}).get("addressing_style", "auto") != "auto"
        if not chosen and _wants_bucket_in_host(client.meta.endpoint_url):
            client = session.client("s3", config=config.merge(Config(s3={"addressing_style": "virtual"})))
    except (boto.BotoCoreError, ValueError) as error:
        reason = re.sub(r"[^\s/]*@", "", str(error))  # An endpoint may be written with a password in it.
        raise StoreError(f"cannot set up S3 ({reason}); check the AWS_* variables") from None
    # Not for PutObject alone: an operation's handlers run before the service's, one of which adds the header.
    client.meta.events.register_last("before-call.s3", _send_small_bodies_at_once)
    return client


def _send_small_bodies_at_once(params: dict[str, Any], **_: object) -> None:
    """boto3 asks the server's leave before any body, which doubles the round trips for a note."""
    if not isinstance(params["body"], _Part):
        params["headers"].pop("Expect", None)
