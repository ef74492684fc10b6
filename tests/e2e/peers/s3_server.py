"""S3 servers on loopback: SeaweedFS, which checks signatures, and moto, which also has SQS."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from loopback import SERVERS, free_ports, wait_for

WEED = os.environ.get("HEADGATE_TEST_WEED", SERVERS / "bin/weed")
KEY_ID = "test-key-id"
SECRET = "s3-secret-4711"
REGION = "us-east-1"


def aws_env(endpoint: str) -> dict[str, str]:
    """All that a client needs, and nothing of this machine's own AWS set-up."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Bucket:
    def __init__(self, server: "Server", name: str) -> None:
        self.server = server
        self.client = server.s3
        self.name = name
        self.url = f"s3://{name}"
        self.endpoint = server.endpoint
        self.env = server.env

    def put(self, key: str, content: bytes | str | list[Any]) -> str:
        """Stores bytes, text or a list (as JSON Lines), and returns the object's URL."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return f"{self.url}/{key}"

    def put_all(self, objects: Mapping[str, bytes | str | list[Any]]) -> None:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.put, objects.keys(), objects.values()))

    def get(self, key: str) -> bytes:
        return bytes(self.client.get_object(Bucket=self.name, Key=key)["Body"].read())

    def delete(self, key: str) -> None:
        self.client.delete_object(Bucket=self.name, Key=key)

    def send_events_to(self, queue: str) -> str:
        """In moto. Makes the queue, which gets the test event, and gives its URL."""
        sqs = self.server.client("sqs")
        url = sqs.create_queue(QueueName=queue)["QueueUrl"]
        arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"][
            "QueueArn"
        ]
        rule = {"QueueArn": arn, "Events": ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]}
        self.client.put_bucket_notification_configuration(
            Bucket=self.name, NotificationConfiguration={"QueueConfigurations": [rule]}
        )
        return str(url)

    def keys(self, prefix: str = "") -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        found = (entry["Key"] for page in pages for entry in page.get("Contents", []))
        return sorted(key for key in found if not key.endswith("/"))


class Server:
    """Started when it is made. It keeps its port until close()."""

    def __init__(self, port: int, command: Callable[[Path], list[str]]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="headgate-s3-"))
        self.endpoint = f"http://127.0.0.1:{port}"
        self.env = aws_env(self.endpoint)
        self.process: subprocess.Popen[bytes] | None = None
        self._command = command(self.folder)
        self.leftovers: list[Path] = []
        self._numbers = itertools.count(1)
        self._session = boto3.Session(KEY_ID, SECRET, region_name=REGION)
        self.s3 = self.client("s3")
        self.start()

    def client(self, service: str, attempts: int = 5) -> Any:
        config = Config(
            proxies={},
            retries={"total_max_attempts": attempts},
            request_checksum_calculation="when_required",
        )
        return self._session.client(service, endpoint_url=self.endpoint, config=config)

    def start(self) -> None:
        """Returns once it stores and serves objects. Does nothing if it is running."""
        if self.process:
            return
        env = {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            "AWS_EC2_METADATA_DISABLED": "true",
            "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",
        }
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=env, stdout=log, stderr=log
            )
        client = self.client("s3", attempts=1)
        wait_for(self.process, lambda: self._is_ready(client), self.folder / "log")

    @staticmethod
    def _is_ready(client: Any) -> bool:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="ready")
            client.put_object(Bucket="ready", Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True

    def stop(self) -> None:
        """As a crash would."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)
        for path in self.leftovers:
            path.unlink(missing_ok=True)

    def new_bucket(self) -> Bucket:
        name = f"bucket-{next(self._numbers)}"
        self.s3.create_bucket(Bucket=name)
        return Bucket(self, name)


def start_seaweed() -> Server:
    """Its objects outlast a restart."""
    parts = itertools.product(("s3", "master", "volume", "filer"), ("port", "port.grpc"))
    ports = dict(zip(map(".".join, parts), free_ports(8), strict=True))

    def command(folder: Path) -> list[str]:
        keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        identity = {"name": "test", "credentials": keys, "actions": ["Admin"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
        settings = {
            **ports,
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.config": folder / "keys.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": folder / "s3.sock",
            "filer.localSocket": folder / "filer.sock",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 4000,
            "volume.max": 1000,
            "volume.minFreeSpace": "100MiB",
        }
        return [str(WEED), "server", "-s3", *(f"-{k}={v}" for k, v in settings.items())]

    server = Server(ports["s3.port"], command)
    server.leftovers = [
        Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock")
        for name, port in ports.items()
        if name.endswith("grpc")
    ]
    return server


def start_moto() -> Server:
    (port,) = free_ports(1)
    command = [
        str(SERVERS.parent / "env/bin/python"),
        "-m",
        "moto.server",
        "-H",
        "127.0.0.1",
        "-p",
        str(port),
    ]
    return Server(port, lambda _: command)
