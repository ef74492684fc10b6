"""A real Apache Kafka broker on loopback: one process, with plain, TLS and SASL listeners."""

import fcntl
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from certificates import make_certificate
from confluent_kafka import KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec
from confluent_kafka.cimpl import NewPartitions, NewTopic
from loopback import free_ports

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build"
# These trade the broker's top speed for a cheap start.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
)
USER, PASSWORD = "reader", "correct-horse-battery"
LISTENERS = {"PLAIN": "PLAINTEXT", "TLS": "SSL", "LOGIN": "SASL_SSL", "CONTROLLER": "PLAINTEXT"}


def fetch_jars(name: str = "kafka") -> Path:
    target = BUILD / name / "jars"
    target.parent.mkdir(parents=True, exist_ok=True)
    with (target.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.is_dir():
            # The machine's own Maven and Java come first, as they know its mirrors and authorities.
            path = f"{os.environ['PATH']}:{BUILD}/servers/bin"
            fetched = target.with_name("fetched")
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            places = [f"-Dmaven.repo.local={BUILD}/maven", f"-DoutputDirectory={fetched}"]
            subprocess.run(
                ["mvn", "-B", "-q", "-f", str(HERE / f"{name}-pom.xml"), *places, goal],
                env={**os.environ, "PATH": path, "MAVEN_OPTS": " ".join(QUICK_JVM)},
                check=True,
            )
            fetched.rename(target)
    return target


class Broker:
    """Its one certificate also serves as the authority, and as the clients' own.

    It is node 1 and its own controller, unless it `joins` such a broker as node 2.
    """

    def __init__(self, jvm_flags: Iterable[str] = QUICK_JVM, joins: "Broker | None" = None) -> None:
        self.jvm_flags, self.joins = jvm_flags, joins
        self.folder = Path(tempfile.mkdtemp(prefix="kafka-"))
        self.certificate, self.key = make_certificate(self.folder)
        ports = zip(LISTENERS, free_ports(len(LISTENERS)), strict=True)
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports}
        self.client_settings: dict[str, Any] = {
            "bootstrap.servers": self.addresses["PLAIN"],
            "enable.metrics.push": False,
            "reconnect.backoff.max.ms": 200,
            "log_level": 0,
        }
        self._topic_numbers = itertools.count()
        self._configure()
        self.start()

    def _configure(self) -> None:
        (self.folder / "store.pem").write_text(self.key.read_text() + self.certificate.read_text())
        own = [name for name in LISTENERS if not self.joins or name != "CONTROLLER"]
        listeners = ",".join(f"{name}://{self.addresses[name]}" for name in own)
        node = 2 if self.joins else 1
        module = "org.apache.kafka.common.security"
        settings = {
            "process.roles": "broker" if self.joins else "broker,controller",
            "node.id": node,
            "log.dirs": self.folder / "data",
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in LISTENERS.items()),
            "inter.broker.listener.name": "PLAIN",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{(self.joins or self).addresses['CONTROLLER']}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "store.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.tls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": (
                f'{module}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.login.scram-sha-512.sasl.jaas.config": (
                f"{module}.scram.ScramLoginModule required;"
            ),
            "auto.create.topics.enable": "false",
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "log.message.timestamp.after.max.ms": 2**62,
            "log.retention.ms": -1,
            "log.cleaner.dedupe.buffer.size": 2**21,
            "broker.heartbeat.interval.ms": 100,
        }
        (self.folder / "server.properties").write_text(
            "".join(f"{name}={value}\n" for name, value in settings.items())
        )
        # What `kafka-storage format` writes, without starting Java once more.
        (self.folder / "data").mkdir()
        (self.folder / "data/meta.properties").write_text(
            f"version=1\nnode.id={node}\ncluster.id=aGVhZGdhdGUtdGVzdHMtMQ\n"
            f"directory.id=aGVhZGdhdGUtdGVzdHM{node}Mg\n"
        )

    def start(self) -> None:
        command = [str(BUILD / "servers/bin/java"), *self.jvm_flags, "-Xmx768m", "-XX:-UsePerfData"]
        command += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{fetch_jars()}/*"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "kafka.Kafka", str(self.folder / "server.properties")],
                stdout=log,
                stderr=log,
            )
        self.admin = AdminClient(self.client_settings)
        for topic, facts in self._wait(lambda: self.admin.list_topics(timeout=1)).topics.items():
            self._wait_for_partitions(topic, len(facts.partitions))
        self.producer = Producer({**self.client_settings, "linger.ms": 1})

    def _wait(self, attempt: Callable[[], Any]) -> Any:
        """Repeats a request until it succeeds."""
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(KafkaException):
                return attempt()
            time.sleep(0.02)
        raise RuntimeError(f"the broker does not answer:\n{(self.folder / 'log').read_text()}")

    def _wait_for_partitions(self, topic: str, count: int) -> None:
        wanted = {TopicPartition(topic, number): OffsetSpec.latest() for number in range(count)}

        def ask() -> None:
            # A client remembers how many partitions there were.
            fresh = AdminClient(self.client_settings)
            for end in fresh.list_offsets(wanted).values():
                end.result()

        self._wait(ask)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def revive(self) -> None:
        """It is let back in once its session has run out, so sessions are short from now on. On a
        busy machine it may then be out again for a moment."""
        with (self.folder / "server.properties").open("a") as settings:
            settings.write("broker.session.timeout.ms=1000\n")
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def url(self, topic: str, listener: str = "PLAIN") -> str:
        return f"kafka://{self.addresses[listener]}/{topic}"

    def new_topic(self, partitions: int = 1, name: str | None = None, **options: Any) -> str:
        name = name or f"topic{next(self._topic_numbers)}"
        wanted = [NewTopic(name, partitions, **options)]
        self._wait(lambda: self.admin.create_topics(wanted)[name].result())
        self._wait_for_partitions(name, partitions)
        return name

    def recreate(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        self.new_topic(name=topic)
        self.producer = Producer({**self.client_settings, "linger.ms": 1})

    def grow(self, topic: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self._wait_for_partitions(topic, partitions)
        self.producer = Producer({**self.client_settings, "linger.ms": 1})

    def send(self, topic: str, messages: Iterable[Mapping[str, Any]]) -> None:
        """Each message holds arguments of Producer.produce(). Returns once the broker has all."""
        failures = []

        def delivered(error: Any, _: Any) -> None:
            failures.append(error)

        self.producer.list_topics(topic, timeout=60)
        for count, message in enumerate(messages, 1):
            self.producer.produce(topic, **{"partition": 0, **message}, on_delivery=delivered)
            if count % 50_000 == 0:
                self.producer.flush()
        if self.producer.flush(120) > 0 or any(failures):
            raise RuntimeError(f"not delivered: {next(filter(None, failures), 'out of time')}")
