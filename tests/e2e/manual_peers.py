"""The local servers that stand for the hosts in the manual's examples.

A page gets each server whose sign is in a block that it runs. A source's server holds the rows of
examples/shop/orders.csv, as the pages say.
"""

import csv
import gzip
import json
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from conftest import ROOT
from peers import file_servers, kafka_broker, postgres, postgres_server, s3, s3_server
from peers.json_api import JsonApi, Reply
from peers.postman import newman

ORDERS = ROOT / "examples/shop/orders.csv"


@dataclass
class Setting:
    """What a page is followed in."""

    folder: Path
    home: Path
    ending: ExitStack
    env: dict[str, str] = field(default_factory=dict)
    swaps: dict[str, str] = field(default_factory=dict)

    def own(self, server):
        return self.ending.enter_context(closing(server))


def orders():
    return [
        row | {"order_id": int(row["order_id"]), "total": float(row["total"])}
        for row in csv.DictReader(ORDERS.read_text().splitlines())
    ]


def buckets(setting):
    server = s3.shared_server(s3_server.start_seaweed)
    landing, lake = server.new_bucket(), server.new_bucket()
    landing.put("orders/orders.csv", ORDERS.read_bytes())
    sale = b'{"transaction": {"result": "ok", "amount": 12.5}}\n'
    landing.put("till-feed/day=2026-03-01/0001.log.gz", gzip.compress(sale))
    # The keys are left for the page to give.
    setting.env["AWS_ENDPOINT_URL"] = server.endpoint
    setting.swaps |= {
        "s3://landing": landing.url,
        "s3://lake": lake.url,
        "YOUR_KEY_ID": s3_server.KEY_ID,
        "YOUR_SECRET_KEY": s3_server.SECRET,
    }


def database(setting):
    server = postgres.shared_server()
    name = server.new_database().rpartition("/")[2]
    setting.swaps |= {
        "db.example.com/warehouse": f"127.0.0.1:{server.port}/{name}",
        "YOUR_DATABASE_PASSWORD": postgres_server.PASSWORD,
    }


def topic(setting):
    broker = s3.shared_server(kafka_broker.Broker)
    name = broker.new_topic()
    broker.send(name, ({"value": json.dumps(order)} for order in orders()))
    shutil.copy(broker.certificate, setting.folder / "broker-ca.pem")
    setting.swaps |= {
        "kafka://broker.example.com:9093/orders": broker.url(name, "LOGIN"),
        "orders/0": f"{name}/0",
        "YOUR_KAFKA_PASSWORD": kafka_broker.PASSWORD,
    }


def hold_orders(server):
    server.own(Path(shutil.copy(ORDERS, server.make_folder(server.files / "incoming"))))


def sftp(setting):
    server = setting.own(file_servers.OpenSsh())
    hold_orders(server)
    (setting.home / ".ssh").mkdir()
    shutil.copy(server.key, setting.home / ".ssh/id_ed25519")
    setting.swaps |= {
        "files.example.com": f"127.0.0.1:{server.port}",
        "SHA256:YOUR_FINGERPRINT": server.fingerprint,
    }


def ftps(setting):
    server = setting.own(file_servers.Vsftpd("explicit"))
    hold_orders(server)
    shutil.copy(server.certificate, setting.folder / "bank-ca.pem")
    setting.swaps |= {
        "feed@ftp.example.com": f"{server.user}@127.0.0.1:{server.port}",
        "YOUR_FTP_PASSWORD": file_servers.PASSWORD,
    }


def api(setting):
    def answer(request):
        if request.headers["Authorization"] != "Bearer shop-secret-4711":
            return Reply({}, status=401)
        if request.path.endswith("/lines"):
            return {"data": [{"sku": "tea", "qty": 2}]}
        if "page" in request.query:
            return {"data": orders()[2:], "links": {"next": None}}
        return {"data": orders()[:2], "links": {"next": "/orders?page=2"}}

    server = setting.own(JsonApi(answer))
    setting.swaps |= {"https://api.example.com": server.url, "YOUR_API_TOKEN": "shop-secret-4711"}


def snowflake(setting):
    """Its page makes no request. Should it come to, that fails here and does not go out."""
    server = setting.own(JsonApi(lambda _: Reply({}, status=400)))
    setting.swaps["myorg-myaccount"] = f"127.0.0.1:{server.server_port}"


def postman(setting):
    """npx looks in the folders above its own before it asks the registry."""
    (setting.folder.parent / "node_modules").symlink_to(newman().parents[2])
    setting.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}


@dataclass(frozen=True)
class Peer:
    sign: str
    set_up: Callable[[Setting], None]
    #: The xdist group of the tests that start the same server.
    group: str | None = None


PEERS = (
    Peer("s3://", buckets, "s3"),
    Peer("kafka://", topic, "kafka"),
    Peer("db.example.com", database, "postgres"),
    Peer("files.example.com", sftp),
    Peer("ftp.example.com", ftps),
    Peer("api.example.com", api),
    Peer("myorg-myaccount", snowflake),
    Peer("npx newman", postman),
)


def peers_of(page):
    text = "".join(block.text for block in page.blocks() if not block.excuse)
    return [peer for peer in PEERS if peer.sign in text]
