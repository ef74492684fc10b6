"""Kafka sources, against a real broker."""

import itertools
import json
import random
import time
from contextlib import closing

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import (
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from conftest import EFFORT
from peers.kafka_broker import PASSWORD, USER, Broker
from peers.s3 import shared_server
from pulling import INTEGER, KILLS, STRING, TIME, apply, contract, failure, health, kill_runs, rows
from serving import until

pytestmark = pytest.mark.xdist_group("kafka")

NO_KEY = contract(primaryKey=[])


@pytest.fixture(scope="module")
def broker():
    return shared_server(Broker)


class Topic:
    def __init__(self, hg, broker, table=None, partitions=1, **settings):
        self.broker, self.name = broker, broker.new_topic(partitions)
        apply(hg, {"url": broker.url(self.name), **settings}, table)

    def send(self, *values, **options):
        """A dict is sent as JSON. `options` are the same for all."""
        encoded = (json.dumps(value) if isinstance(value, dict) else value for value in values)
        self.broker.send(self.name, ({"value": value, **options} for value in encoded))

    def spread(self, ids, partitions):
        messages = ({"value": f'{{"id":{i},"n":{i}}}', "partition": i % partitions} for i in ids)
        self.broker.send(self.name, messages)


@pytest.fixture
def topic(hg, broker):
    return lambda *args, **settings: Topic(hg, broker, *args, **settings)


def counts(hg):
    return tuple(hg.sql("SELECT count(*) AS a, count(DISTINCT id) AS b FROM t")[0].values())


def test_an_arrival_is_one_partitions_range_of_offsets(hg, topic):
    orders = topic(NO_KEY, partitions=3)
    orders.send({"id": 1}, {"id": 2})
    orders.send({"id": 3}, partition=2)
    loads = hg.json("run")
    files = [f"{orders.name}/0", f"{orders.name}/2"]
    assert [(load["file"], load["loaded"]) for load in loads] == [(files[0], 2), (files[1], 1)]
    assert hg.json("run") == []
    orders.send({"id": 4})
    hg.run("run")
    lineage = [(1, files[0], 0), (2, files[0], 1), (3, files[1], 0), (4, files[0], 2)]
    assert rows(hg, "id, _file, _line", "t$lineage") == lineage
    hg.run("verify")


def test_a_backlog_that_several_connections_share_keeps_each_partitions_order(hg, topic):
    topic(NO_KEY, partitions=3, batch_size="500kB").spread(range(45_000), 3)
    hg.run("run", "--threads", 4)
    assert counts(hg) == (45_000, 45_000)
    assert hg.value("SELECT count(*) FROM t$lineage WHERE _line = id // 3") == 45_000
    assert hg.json("run") == []


def test_one_message_is_one_record_and_a_poison_one_stops_nothing(hg, topic):
    orders = topic()
    bad = ["{oops", '{"id":7}\n{"id":8}', '[{"id":9}]', "", '{"id":10}\0', '{\n"id":11,\n"n":-1}']
    orders.send({"id": 0}, '{\n "id": 1,\r\n "n": 5\n}\n', b"\0\0\0\0\7" + b'{"id":2}', *bad)
    orders.send({"id": 3}, b'{"id":12,"note":"\xe9"}')
    hg.run("run", status=3)
    assert rows(hg) == [(0, None), (1, 5), (2, None), (3, None)]
    rejects = hg.json("rejects", "t")
    assert [(r["line"], r["record"]) for r in rejects[:-1]] == list(enumerate(bad, 3))
    assert (rejects[-1]["line"], rejects[-1]["rule"]) == (10, "encoding")
    orders.send({"id": 4})
    assert [load["read"] for load in hg.json("run")] == [1]
    assert len(hg.json("rejects", "t")) == 7


def test_a_rejected_message_is_replayed_in_its_place(hg, topic):
    orders = topic()
    orders.send('{"id":1,\n"n":-1}', {"id": 2, "n": -2}, "{oops", timestamp=1000)
    hg.run("run", status=1)
    orders.send({"id": 2, "n": 7}, timestamp=2000)
    hg.run("run")
    hg.run("alter", "t", "--contract", hg.write("new.json", contract(columns={"n": INTEGER})))
    hg.run("replay", "t", status=3)
    assert rows(hg, "id, n, _line", "t$lineage") == [(1, -1, 0), (2, 7, 3)]
    hg.run("rejects", "t", "--export", "fix.jsonl")
    fixes = (hg.folder / "fix.jsonl").read_text().replace("{oops", '{\\"id\\":3}')
    hg.run("replay", "t", "--from", hg.write("fix.jsonl", fixes))
    assert rows(hg, "id, _line", "t$lineage")[-1] == (3, 2)


def test_a_batch_past_max_rejected_is_held_and_stops_no_other(hg, topic):
    orders = topic(contract(maxRejected=0), partitions=2)
    orders.send({"id": 1}, "{oops")
    orders.send({"id": 2}, partition=1)
    held, loaded = hg.json("run", status=1)
    assert (held["status"], loaded["status"], hg.json("run")) == ("held", "loaded", [])
    hg.run("release", held["load"], status=3)
    assert rows(hg, "id") == [(1,), (2,)]


def test_tombstones_delete_by_every_form_of_key(hg, topic):
    users = topic({"primaryKey": ["id"], "properties": {"id": STRING, "n": INTEGER}}, key="id")
    for key in ("u7", "8", '"u9"', '{"id":"u10"}', "kept"):
        users.send({"n": 1}, key=key)
    users.send({"ID": "own", "n": 2}, key="other")
    hg.run("run")
    assert [row[0] for row in rows(hg)] == ["8", "kept", "own", "u10", "u7", "u9"]
    for key in ("u7", "8", "u9", '{"id":"u10"}', None):
        users.send(None, key=key)
    (load,) = hg.json("run", status=3)
    assert (load["read"], load["loaded"], load["rejected"]) == (5, 4, 1)
    assert rows(hg) == [("kept", 1), ("own", 2)]
    hg.run("verify")


@pytest.mark.parametrize(("table", "settings"), [(NO_KEY, {}), (None, {"tombstones": "skip"})])
def test_a_tombstone_that_deletes_nothing_is_counted(hg, topic, table, settings):
    users = topic(table, **settings)
    users.send({"id": 7}, None, key="7")
    (load,) = hg.json("run")
    assert "Skipped 1 tombstone" in load["message"]
    assert rows(hg, "id") == [(7,)]


@pytest.mark.parametrize(
    ("kind", "version"),
    [(INTEGER, int), (STRING, "v{}".format), (TIME, "2024-01-0{}T00:00:00Z".format)],
)
def test_a_tombstone_takes_the_stored_rows_order(hg, topic, kind, version):
    users = topic(contract(columns={"v": kind}, orderBy="v"))

    def put(key, number):
        users.send({"id": key, "n": number, "v": version(number)}, key=str(key))

    put(1, 5), put(2, 5), put(3, 5)
    hg.run("run")
    users.send(None, key="1")
    users.send(None, key="2"), put(2, 6)
    put(4, 7), users.send(None, None, key="4")
    users.send(None, key="5"), put(5, 1)
    hg.run("run")
    put(1, 4), put(4, 6)
    hg.run("run")
    assert rows(hg) == [(2, 6), (3, 5), (5, 1)]
    put(1, 5)
    hg.run("run")
    assert rows(hg)[0] == (1, 5)
    hg.run("verify")


def test_reading_old_messages_again_overwrites_nothing(hg, topic):
    orders = topic(batch_size=1)
    orders.send({"id": 1, "n": 1}, timestamp=2000)
    orders.send({"id": 1, "n": 2}, timestamp=1000)
    orders.send({"id": 2, "n": 1}, timestamp=3000)
    orders.send({"id": 3, "n": 1}, timestamp=2**45)
    assert [load["status"] for load in hg.json("run")] == ["loaded"] * 4
    hg.load("t", hg.write("fix.jsonl", [{"id": 2, "n": 9}]))
    hg.run("source", "reset", "s")
    assert len(hg.json("run")) == 4
    assert rows(hg) == [(1, 2), (2, 9), (3, 1)]


def test_the_later_message_wins_after_a_batch_with_no_usable_time(hg, topic):
    orders = topic(batch_size=1)
    orders.send({"id": 1, "n": 1}, timestamp=2**45)
    orders.send({"id": 1, "n": 2}, timestamp=1000)
    hg.run("run")
    assert rows(hg) == [(1, 2)]


def test_a_table_that_is_made_again_is_filled_again_from_any_compression(hg, topic, broker):
    orders = topic(NO_KEY)
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        producer = Producer({**broker.client_settings, "compression.type": codec})
        producer.produce(orders.name, json.dumps({"id": number, "note": "x" * 900_000}))
        assert producer.flush(60) == 0
    hg.run("run")
    hg.run("drop", "t")
    hg.run("apply", "headgate.yaml")
    hg.run("run")
    assert rows(hg, "id, length(note)") == [(number, 900_000) for number in range(4)]


def test_only_committed_transactions_load(hg, topic, broker):
    orders = topic(NO_KEY)
    producer = Producer({**broker.client_settings, "transactional.id": orders.name})
    producer.init_transactions(60)
    for number, finish in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.produce(orders.name, json.dumps({"id": number}))
        producer.flush()
        finish(60)
    until(lambda: hg.run("run") and rows(hg, "id"))
    assert rows(hg, "id") == [(0,)]
    assert health(hg)["gauges"]["lag_messages"] == 0


def test_offsets_from_another_life_stop_the_source(hg, topic, broker):
    orders = topic(NO_KEY)
    orders.spread(range(900), 1)
    hg.run("run")
    broker.recreate(orders.name)
    orders.spread(range(900, 912), 1)
    said = failure(hg)
    assert all(part in said for part in ("900", "ends at 12", "headgate source reset s"))
    # Once it has grown past the stored offset, only its id gives it away.
    orders.spread(range(912, 2000), 1)
    assert "deleted and made again" in failure(hg)
    hg.run("source", "reset", "s")
    hg.run("run")
    assert counts(hg) == (2000, 2000)


def test_deleted_messages_stop_the_source_and_a_reset_moves_only_their_partition(hg, topic, broker):
    orders = topic(NO_KEY, partitions=2)
    orders.spread(range(4), 2)
    hg.run("run")
    orders.spread(range(4, 10), 2)
    (deleted,) = broker.admin.delete_records([TopicPartition(orders.name, 0, 4)]).values()
    deleted.result()
    assert "out of range" in failure(hg)
    assert "source reset" in json.dumps(health(hg))
    assert health(hg)["gauges"]["lag_messages"] == 6
    hg.run("source", "reset", "s")
    hg.run("run")
    assert [row[0] for row in rows(hg)] == [0, 1, 2, 3, 5, 7, 8, 9]


def test_start_and_reset_choose_where_to_read(hg, topic):
    orders = topic(start="latest")
    for number in range(4):
        orders.send({"id": number}, timestamp=1000 * (number + 1))
    assert hg.json("run") == []
    for to, read in [("0:3", 1), ("2", 2), ("1970-01-01T00:00:02Z", 3), ("earliest", 4)]:
        hg.run("source", "reset", "s", "--to", to)
        assert [load["read"] for load in hg.json("run")] == [read]
    orders.send({"id": 9})
    hg.run("source", "reset", "s", "--to", "latest")
    assert hg.json("run") == []
    for wrong in ("99", "5:0", "soon"):
        hg.run("source", "reset", "s", "--to", wrong, status=2)


def test_source_test_shows_rows_and_takes_none(hg, topic):
    orders = topic()
    orders.send({"id": 1, "n": 2}, {"id": 2, "n": -1})
    shown = hg.run("--json", "source", "test", "s", status=3)
    assert shown.rows == [{"id": 1, "n": 2, "note": None}]
    assert [load["read"] for load in hg.json("run", status=3)] == [2]


def test_source_test_shows_as_many_rows_as_are_asked_for(hg, topic):
    topic(partitions=3).spread(range(90), 3)
    for asked, shown in ((1, 1), (70, 70), (200, 90)):
        assert len({row["id"] for row in hg.json("source", "test", "s", "--rows", asked)}) == shown


def test_tls_and_sasl(hg, broker):
    scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
    upsertion = UserScramCredentialUpsertion(USER, scram, PASSWORD.encode())
    broker.admin.alter_user_scram_credentials([upsertion])[USER].result()
    name = broker.new_topic()
    trust = {"ca_file": str(broker.certificate)}
    own = {"cert_file": str(broker.certificate), "key_file": str(broker.key)}
    login = {"user": USER, "password": "${KAFKA_PASSWORD}"}
    ways = [
        ("TLS", {"tls": trust | own}),
        ("LOGIN", {"tls": trust, "sasl": login}),
        ("LOGIN", {"tls": trust, "sasl": {**login, "mechanism": "scram-sha-512"}}),
    ]
    for number, (listener, settings) in enumerate(ways):
        broker.send(name, [{"value": json.dumps({"id": number})}])
        apply(hg, {"url": broker.url(name, listener), **settings})
        assert [load["loaded"] for load in hg.json("run", env={"KAFKA_PASSWORD": PASSWORD})] == [1]
    said = failure(hg, env={"KAFKA_PASSWORD": "not-the-password"})
    assert "uthentication" in said
    assert "not-the-password" not in said + json.dumps(health(hg))
    apply(hg, {"url": broker.url(name, "LOGIN"), "tls": True, "sasl": login})
    assert "certificate" in failure(hg, env={"KAFKA_PASSWORD": PASSWORD})


def test_a_missing_topic_is_named_and_not_made(hg, broker):
    apply(hg, {"url": broker.url("missing")})
    assert "missing" in failure(hg)
    assert "missing" not in broker.admin.list_topics(timeout=60).topics


@pytest.mark.parametrize(
    "wrong",
    [{"url": "kafka://127.0.0.1:1"}, {"sasl": {"mechanism": "GSSAPI"}}, {"batch_sise": "1MB"}],
)
def test_wrong_settings_are_refused(hg, wrong):
    apply(hg, {"url": "kafka://127.0.0.1:1,127.0.0.1:2/a", **wrong}, status=2)


def test_serve_follows_a_trickle_and_added_partitions(hg, topic, broker, serve):
    orders = topic(NO_KEY, batch_age="50ms")
    server = serve()
    orders.spread(range(2), 1)
    until(lambda: counts(hg) == (2, 2))
    broker.grow(orders.name, 3)
    orders.spread(range(2, 8), 3)
    until(lambda: counts(hg) == (8, 8))
    until(lambda: "lag_messages" in server.get("/metrics").text)
    orders.spread(range(8, 10), 3)
    hg.run("run")
    assert counts(hg) == (10, 10)


def test_messages_buffered_at_a_crash_appear_once(hg, topic, serve):
    orders = topic(NO_KEY, batch_age="1h", batch_size=6 * 45)
    orders.spread(range(10), 1)
    server = serve()
    until(lambda: counts(hg) == (6, 6))
    server.kill()
    assert counts(hg) == (6, 6)
    hg.run("run")
    assert counts(hg) == (10, 10)


def test_workers_that_come_and_go_never_double_a_row(hg, topic, serve):
    orders = topic(NO_KEY, partitions=4, batch_age="20ms")
    servers = [serve(), serve()]
    chance = random.Random(7)
    for turn in range(KILLS):
        orders.spread(range(turn * 500, (turn + 1) * 500), 4)
        time.sleep(chance.uniform(0, 0.2))
        chance.choice(servers).restart()
    until(lambda: counts(hg)[1] == KILLS * 500)
    assert counts(hg) == (KILLS * 500, KILLS * 500)


def test_kills_of_headgate_and_of_the_broker_give_the_undisturbed_table(hg, topic, broker):
    calm = hg.at("calm")
    table = contract(columns={"v": INTEGER}, orderBy="v")
    orders = topic(table, 3, batch_size="20kB")
    apply(calm, {"url": broker.url(orders.name)}, table)
    chance = random.Random(11)

    def message(version):
        key = chance.randrange(3000)
        value = json.dumps({"id": key, "n": chance.randrange(-1, 50), "v": version})
        return {"key": str(key), "value": value if version % 9 else None, "partition": key % 3}

    broker.send(orders.name, map(message, range(30_000)))
    calm.run("run", status=3)
    # A broker that stays down takes seconds to be given up, so that goes on meanwhile.
    down = hg.at("down")
    apply(down, {"url": "kafka://127.0.0.1:1/gone"})
    with down.start("run") as waiting:
        assert kill_runs(hg, 0.25, seed=1) > 0
        with hg.start("run") as process:
            time.sleep(chance.uniform(0.05, 0.2))
            broker.kill()
            broker.revive()
            process.communicate(timeout=120)
            assert process.returncode in (0, 1, 3)
        assert b"127.0.0.1:1" in waiting.communicate(timeout=120)[1]
    assert (waiting.returncode, health(down)["status"]) == (1, "failing")
    until(lambda: hg.run("run", status=None).status == 0)
    assert rows(hg, "id, n, v") == rows(calm, "id, n, v")
    assert rows(hg, "file, line", "t$rejects") == rows(calm, "file, line", "t$rejects")
    assert hg.value("SELECT sum(read)::BIGINT FROM headgate.loads") == 30_000
    hg.run("verify")


@pytest.mark.skipif(EFFORT == 1, reason="set HEADGATE_LONG_TESTS=2")
def test_a_change_of_leader_loses_and_doubles_nothing(hg, serve):
    with closing(Broker()) as first, closing(Broker(joins=first)) as second:
        name = first.new_topic(2, replica_assignment=[[2, 1], [1, 2]])
        apply(hg, {"url": first.url(name), "batch_age": "20ms"}, NO_KEY)
        server = serve()
        producer = Producer({**first.client_settings, "enable.idempotence": True})
        numbers = itertools.count()

        def sends_and_is_led_by(node):
            for number in itertools.islice(numbers, 100):
                producer.produce(name, json.dumps({"id": number}), partition=number % 2)
            return first.admin.list_topics(name).topics[name].partitions[0].leader == node

        until(lambda: sends_and_is_led_by(2) and counts(hg)[0] > 0)
        second.process.terminate()
        until(lambda: sends_and_is_led_by(1) and second.process.poll() is not None)
        assert producer.flush(120) == 0
        sent = next(numbers)
        until(lambda: counts(hg)[1] == sent)
        assert counts(hg) == (sent, sent)
        assert hg.value("SELECT count(DISTINCT (_file, _line)) FROM t$lineage") == sent
        server.stop()

        first.send(name, [{"value": json.dumps({"id": sent})}])
        assert [load["loaded"] for load in hg.json("run")] == [1]
