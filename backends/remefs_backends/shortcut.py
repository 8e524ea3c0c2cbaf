"""Small uploads without boto3's work for each call, which is most of the CPU time of a first sync.

The address, region and signer are those of an upload that boto3 has made. The connections are boto3's own, with its
proxies, certificates and timeouts.
"""

from typing import Any, NamedTuple
from urllib.parse import quote

import botocore.exceptions as boto
from botocore.awsrequest import AWSRequest

_HEADERS = {"IfMatch": "If-Match", "IfNoneMatch": "If-None-Match"}


class _Route(NamedTuple):
    url: str
    region: str
    signer: Any


class Shortcut:
    def __init__(self, client: Any) -> None:
        self._connections = getattr(getattr(client, "_endpoint", None), "http_session", None)
        self._signed: _Route | None = None
        self._route: _Route | None = None
        client.meta.events.register("before-sign.s3.PutObject", self._watch)

    def learn(self, key: str) -> None:
        """boto3 has just put this key."""
        signed, name = self._signed, quote(key)
        if self._connections and signed and signed.url.endswith(f"/{name}"):
            self._route = signed._replace(url=signed.url.removesuffix(name))

    def put(self, key: str, body: bytes, metadata: dict[str, str], condition: dict[str, str]) -> str | None:
        """The ETag after a plain success. After anything else None, and boto3 is to make the request."""
        if not (self._connections and (route := self._route)):
            return None
        headers = {f"x-amz-meta-{name}": value for name, value in metadata.items()}
        headers |= {_HEADERS[name]: value for name, value in condition.items()}
        request = AWSRequest("PUT", route.url + quote(key), headers, body)
        try:
            route.signer.get_auth_instance("s3", route.region, "s3v4").add_auth(request)
            reply = self._connections.send(request.prepare())
            if reply.status_code == 200 and not reply.content and "ETag" in reply.headers:
                return str(reply.headers["ETag"]).strip('"')
        except boto.BotoCoreError:
            pass
        self._route = None
        return None

    def _watch(self, request: Any, region_name: str, signature_version: object, request_signer: Any, **_: Any) -> None:
        signing = request.context.get("signing", {})
        if signature_version in ("s3v4", "v4") and signing.get("signing_name", "s3") == "s3":
            self._signed = _Route(request.url, signing.get("region") or region_name, request_signer)
