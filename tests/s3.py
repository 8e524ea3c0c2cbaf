"""An S3 server on loopback, and a link to it that can be cut. The benchmark uses the server too."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

import boto3
import botocore.exceptions
import botocore.session
from botocore.config import Config

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
WEED, MOTO = TOOLS / "seaweedfs/bin/weed", TOOLS / "moto/bin/moto_server"
HOST, BUCKET = "127.0.0.1", "team"
KEY, SECRET = "dummy-key-7f3a91", "dummy-secret-c48be2d0"


def environment(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": HOST,
    }


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


class Server:
    """SeaweedFS, or else moto, with one empty bucket."""

    def __init__(self, folder):
        self.is_real = WEED.exists()
        if not self.is_real and (os.environ.get("CI") == "true" or not MOTO.exists()):
            raise FileNotFoundError(f"{WEED} is missing; scripts/test installs it")
        self.port, self._metrics, *self._others = free_ports(9)
        self.endpoint = f"http://{HOST}:{self.port}"
        self._log = folder / "log"
        words = self._weed(folder) if self.is_real else [MOTO, "-H", HOST, "-p", str(self.port)]
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(words, cwd=folder, env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            self.client = self._connect()
        except BaseException:
            self.close()
            raise

    def close(self):
        self._child.kill()
        self._child.wait()
        for port in (self.port, *self._others):  # SeaweedFS has no flag for where its gRPC sockets go.
            for file in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                file.unlink(missing_ok=True)

    def requests(self):
        """How many it has answered. SeaweedFS only."""
        with contextlib.closing(http.client.HTTPConnection(HOST, self._metrics, timeout=30)) as connection:
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
        return round(sum(map(float, re.findall(r"^SeaweedFS_s3_request_total\{.*\} (\S+)$", text, re.MULTILINE))))

    def _weed(self, folder):
        user = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (folder / "identities.json").write_text(json.dumps({"identities": [user]}))
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        return [
            *(WEED, "server", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false"),
            "-master.peers=none",  # Or it waits for an election.
            *("-master.volumeSizeLimitMB=256", "-volume.max=50", "-volume.minFreeSpace=100MiB"),
            *("-s3", "-s3.config=identities.json", "-s3.port.iceberg=0", f"-s3.port={self.port}"),
            *(f"-{name}={port}" for name, port in zip([*names, "s3.port.grpc"], self._others, strict=True)),
            f"-metricsPort={self._metrics}",
        ]

    def _connect(self):
        session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
        config = Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required", proxies={})
        client = boto3.Session(KEY, SECRET, region_name="us-east-1", botocore_session=session).client(
            "s3", endpoint_url=self.endpoint, config=config
        )
        deadline = time.monotonic() + 60
        while True:
            try:
                with contextlib.suppress(client.exceptions.BucketAlreadyOwnedByYou):
                    client.create_bucket(Bucket=BUCKET)
                for _ in range(2):  # After its first write, SeaweedFS 4.18 stalls all others until it is 15 s old.
                    client.put_object(Bucket=BUCKET, Key="ready", Body=b"It takes writes.")
                client.delete_object(Bucket=BUCKET, Key="ready")
                return client
            except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
                if self._child.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"the S3 server did not start ({error}): {self._log.read_text()[-2000:]}") from None
                time.sleep(0.1)


class Prefix:
    """A part of the bucket, as another tool sees it."""

    def __init__(self, server, name):
        self.url = f"s3://{BUCKET}/{name}"
        self._client, self._prefix = server.client, f"{name}/"

    def keys(self):
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=self._prefix)
        found = (item["Key"].removeprefix(self._prefix) for page in pages for item in page.get("Contents", ()))
        return sorted(key for key in found if key and not key.endswith("/"))

    def files(self):
        """The plain files and their bytes."""
        return {key: self.get(key) for key in self.keys() if not key.startswith(".remefs/")}

    def get(self, key):
        with contextlib.suppress(self._client.exceptions.NoSuchKey):
            return self._client.get_object(Bucket=BUCKET, Key=self._prefix + key)["Body"].read()

    def put(self, key, data):
        self._client.put_object(Bucket=BUCKET, Key=self._prefix + key, Body=data)

    def delete(self, key):
        self._client.delete_object(Bucket=BUCKET, Key=self._prefix + key)


class Link:
    """One machine's network: a proxy that is `up`, `down` (it hangs up) or `silent` (it never answers)."""

    def __init__(self, server):
        self.state = "up"
        self.delay = 0
        self.requests = []
        """The method and target of each that it was given."""
        self._port = server.port
        self._sockets = [socket.create_server((HOST, 0))]
        self.endpoint = f"http://{HOST}:{self._sockets[0].getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        _hang_up(*self._sockets)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._sockets[0].accept()
                far = socket.create_connection((HOST, self._port))
                self._sockets += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and self.state != "down":
                if request := re.match(rb"([A-Z]+ /\S*) HTTP/1\.1\r\n", data):
                    self.requests.append(request[1].decode())
                    time.sleep(self.delay)
                if self.state == "up":
                    target.sendall(data)
        _hang_up(source, target)


def _hang_up(*sockets):
    for end in sockets:
        with contextlib.suppress(OSError), end:
            end.shutdown(socket.SHUT_RDWR)
