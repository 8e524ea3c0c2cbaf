"""A store in an S3 bucket. Keys, profile, region and endpoint come from the usual `AWS_*` settings."""

import contextlib
import os
from collections.abc import Iterator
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
_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken")
_BAD_KEY = ("KeyTooLongError", "InvalidObjectName", "ExistingObjectIsFile", "ExistingObjectIsDirectory", "InvalidURI")


class S3Store:
    keeps_tags = True

    def __init__(self, url: str) -> None:
        self.name = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/" if prefix.strip("/") else ""
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            max_pool_connections=16,
            parameter_validation=False,
            # Several stores reject the checksums that boto3 adds by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            s3={"addressing_style": "virtual"} if ".aliyuncs.com" in endpoint else None,
        )
        try:
            session = botocore.session.get_session()
            # No time in a reply is used, and parsing them is most of the cost of a listing.
            session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
            self._client = boto3.Session(botocore_session=session).client("s3", config=config)
        except (boto.BotoCoreError, ValueError) as error:
            raise StoreError(f"cannot set up S3 ({error}); check the AWS_* variables") from None
        where = urlsplit(self._client.meta.endpoint_url)
        self._endpoint = f"{where.scheme}://{where.netloc.rpartition('@')[2]}"

    def list(self, prefix: str) -> Iterator[Entry]:
        with self._errors():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix
            )
            for page in pages:
                if "IsTruncated" not in page and "Name" not in page:
                    raise StoreError(f"the endpoint {self._endpoint} does not speak S3; check AWS_ENDPOINT_URL")
                for item in page.get("Contents", ()):
                    if not item["Key"].endswith("/"):
                        yield Entry(item["Key"].removeprefix(self._prefix), _bare(item["ETag"]), item["Size"])

    def head(self, key: str) -> Entry | None:
        with contextlib.suppress(_Missing), self._errors(key):
            reply = self._client.head_object(**self._at(key))
            return Entry(key, _bare(reply["ETag"]), reply["ContentLength"])
        return None

    def get(self, key: str, into: IO[bytes]) -> Entry | None:
        with contextlib.suppress(_Missing), self._errors(key):
            reply = self._client.get_object(**self._at(key))
            with contextlib.closing(reply["Body"]) as body:
                size = sum(into.write(chunk) for chunk in body.iter_chunks(1 << 20))
            metadata = {name.lower(): value for name, value in reply["Metadata"].items()}
            return Entry(key, _bare(reply["ETag"]), size, metadata.get("remefs"))
        return None

    def put(self, key: str, data: IO[bytes], *, tag: str | None = None, expect: str | None = None) -> str:
        size = data.seek(0, os.SEEK_END)
        data.seek(0)
        about = self._at(key) | {"Metadata": {"remefs": tag} if tag else {}}
        condition = {} if expect is None else {"IfNoneMatch": "*"} if expect == ABSENT else {"IfMatch": f'"{expect}"'}
        try:
            with self._errors(key):
                if size <= PART_SIZE:
                    return _bare(self._client.put_object(Body=data.read(), **about, **condition)["ETag"])
                return self._put_in_parts(key, data, max(PART_SIZE, size // _MOST_PARTS + 1), about, condition)
        except _Missing:
            if expect:
                raise Changed(key) from None
            raise StoreError(
                f"{self._endpoint} answered 404 to a write; check the bucket and AWS_ENDPOINT_URL"
            ) from None

    def delete(self, key: str, *, expect: str | None = None) -> None:
        with contextlib.suppress(_Missing), self._errors(key):
            self._client.delete_object(**self._at(key), **({"IfMatch": f'"{expect}"'} if expect else {}))

    def _put_in_parts(
        self, key: str, data: IO[bytes], size: int, about: dict[str, Any], condition: dict[str, str]
    ) -> str:
        upload = self._at(key) | {"UploadId": self._client.create_multipart_upload(**about)["UploadId"]}
        try:
            parts = [
                {"PartNumber": n, "ETag": self._client.upload_part(Body=part, PartNumber=n, **upload)["ETag"]}
                for n, part in enumerate(iter(lambda: data.read(size), b""), 1)
            ]
            done = self._client.complete_multipart_upload(MultipartUpload={"Parts": parts}, **upload, **condition)
            return _bare(done["ETag"])
        except Exception:
            with contextlib.suppress(boto.BotoCoreError, boto.ClientError):
                self._client.abort_multipart_upload(**upload)
            raise

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    @contextlib.contextmanager
    def _errors(self, key: str | None = None) -> Iterator[None]:
        # A server's own message is left out, since some repeat the access key in it.
        try:
            yield
        except boto.ClientError as error:
            raise self._explain(error.response, key) from None
        except (boto.NoCredentialsError, boto.PartialCredentialsError):
            raise StoreError(
                "there are no S3 keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
            ) from None
        except boto.ParamValidationError:
            raise StoreError(f"{self._bucket!r} is not a valid name for a bucket") from None
        except UnicodeEncodeError:
            raise Refused("the name is not UTF-8") from None
        except (boto.BotoCoreError, urllib3.exceptions.HTTPError, botocore.parsers.ResponseParserError) as error:
            reason = type(error).__name__
            raise StoreError(
                f"cannot reach the endpoint {self._endpoint} ({reason}); check the network and AWS_ENDPOINT_URL"
            ) from None

    def _explain(self, response: dict[str, Any], key: str | None) -> Exception:
        code, status = response.get("Error", {}).get("Code", ""), response["ResponseMetadata"].get("HTTPStatusCode")
        if code == "NoSuchBucket":
            return StoreError(
                f"the bucket {self._bucket} does not exist at {self._endpoint}; create it, or check the name"
            )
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
            if status in (409, 412):
                return Changed(key)
        advice = "it will be tried again" if status == 429 or status >= 500 else "check AWS_ENDPOINT_URL and AWS_REGION"
        return StoreError(f"the endpoint {self._endpoint} answered {status} ({code[:60]}); {advice}")


class _Missing(Exception):
    pass


def _bare(etag: str) -> str:
    return etag.strip('"')
