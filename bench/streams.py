"""From Kafka: `run` beside kcat and then a converter or `load`, and a trickle's delay."""

import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from folders import apply_source
from harness import TABLE, Bench, expect
from inputs import Input
from pulls import as_records, has_records, time_run
from server import serving_home
from ways import Measure, Timing, Way, fastest_converter, timed

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/e2e/peers"))
from kafka_broker import Broker

KCAT = Path(__file__).resolve().parent.parent / "build/bench/kcat/bin/kcat"
PARTITIONS = 4
TRICKLE_MESSAGES = 6


def kcat(broker: Broker, topic: str, *options: str) -> list[str]:
    address = ["-b", broker.addresses["PLAIN"], "-X", "enable.metrics.push=false"]
    return [str(KCAT), *address, "-t", topic, "-q", *options]


def fill_topic(broker: Broker, file: Input, compression: str | None = None) -> str:
    topic = broker.new_topic(PARTITIONS)
    options = ("-P", "-z", compression or "none", "-X", "queue.buffering.max.messages=0")
    subprocess.run(kcat(broker, topic, *options, "-l", str(file.path)), check=True)
    return topic


def time_kcat(bench: Bench, broker: Broker, topic: str, file: Input) -> float:
    """To a file that is not synced. Untuned, it would sleep whenever its queue is full."""
    tuning = ["-X", "fetch.queue.backoff.ms=1", "-X", "fetch.wait.max.ms=5"]
    command = kcat(broker, topic, "-C", "-e", "-o", "beginning", *tuning)
    with bench.scratch() as folder, (folder / "topic.jsonl").open("wb") as out:
        seconds, _ = timed(lambda: subprocess.run(command, stdout=out, check=True))
        expect("bytes that kcat wrote", out.tell(), file.path.stat().st_size)
    return seconds


@contextmanager
def kafka_way(bench: Bench) -> Iterator[Measure]:
    """A shape's compression is the producer's."""

    @cache
    def topic_of(file: Input, compression: str | None) -> str:
        return fill_topic(broker, file, compression)

    def measure(shape: Input) -> Timing:
        file = as_records(bench, shape)
        topic = topic_of(file, shape.variant.compression)
        converting, peer = fastest_converter(bench, file)
        theirs = time_kcat(bench, broker, topic, file) + converting
        return Timing(time_run(bench, file, {"url": broker.url(topic)}), f"kcat, {peer}", theirs)

    with closing(Broker(jvm_flags=())) as broker:
        yield measure


def trickle_delays(bench: Bench, broker: Broker, file: Input) -> list[float]:
    """From before a message is sent until a query has counted it."""
    topic = broker.new_topic(PARTITIONS)
    delays = []
    with bench.scratch() as folder, file.path.open("rb") as lines:
        home = apply_source(bench, folder, file.contract, {"url": broker.url(topic)})
        with serving_home(bench, home) as server:
            for count in range(1, TRICKLE_MESSAGES + 2):
                time.sleep(random.uniform(0, 0.3))
                start = time.perf_counter()
                broker.send(topic, [{"value": lines.readline(), "partition": count % PARTITIONS}])
                while server.sql(f"FROM {TABLE} SELECT count(*) AS n") != [{"n": count}]:
                    expect("loaded within a minute", time.perf_counter() - start < 60, True)
                    time.sleep(0.005)
                delays.append(time.perf_counter() - start)
    return delays[1:]  # The first also waits for the source to start.


def report(bench: Bench) -> None:
    with closing(Broker(jvm_flags=())) as broker:
        for messages in (2_000_000, 200_000):
            file = bench.ready(bench.input("users_json", messages))
            topic = fill_topic(broker, file)
            ours, theirs = [], []
            for _ in range(bench.repeats):
                with bench.scratch() as home:
                    loading = bench.load(home, file).seconds
                theirs.append(time_kcat(bench, broker, topic, file) + loading)
                ours.append(time_run(bench, file, {"url": broker.url(topic)}))
            case = f"{file.rows:,} messages"
            bench.score.faster(case, min(ours), "kcat, then `load`", min(theirs), 1)
        worst = max(trickle_delays(bench, broker, file))
    bench.score.at_most("a message in a trickle until queried, at worst", worst, 2, "s")


WAYS = [Way("kafka", kafka_way, carries=has_records, tries=1)]
SUITES = {"kafka": report}
