"""Kills the server under traffic."""

import http.client
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conftest import EFFORT
from orders import plain
from serving import until
from teams import onboard

KILLS = 6 * EFFORT
ROWS = 5
WAYS = ["folder", "queued upload", "upload", "keyed records", "records"]


class Producer:
    """Sends numbered batches one way. Each has good rows and one that is rejected."""

    def __init__(self, server, team, way):
        self.server, self.team, self.way = server, team, way
        self.acknowledged = []

    def send(self, batch):
        """Whether it was acknowledged."""
        rows = [{"id": batch, "total": n, "note": self.way} for n in range(-1, ROWS)]
        name = f"{self.way.replace(' ', '-')}-{batch}_20240131T090000Z.json"
        if self.way == "folder":
            hg = self.server.hg
            (hg.folder / hg.write(name, rows)).rename(Path(self.team.path) / name)
            return True
        try:
            if "upload" in self.way:
                waits = self.way == "upload"
                self.server.put(self.team.file(name, waits), rows, status=200 if waits else 202)
            else:
                key = {"Idempotency-Key": name} if self.way == "keyed records" else {}
                self.server.post(self.team.records, rows, headers=key)
        except (OSError, http.client.HTTPException):
            return False
        return True

    def run(self, stop):
        for batch in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            if self.way == "records":  # Without a key, they may not be sent again.
                self.acknowledged += [batch] if self.send(batch) else []
            else:
                until(lambda batch=batch: self.send(batch))
                self.acknowledged.append(batch)
            time.sleep(0.02 if self.way == "folder" else 0.003)


def test_nothing_acknowledged_is_lost_and_nothing_is_doubled(hg, serve):
    server = serve()
    team = onboard(server, contract=plain(primaryKey=[]))
    producers = [Producer(server, team, way) for way in WAYS]
    stop = threading.Event()
    with ThreadPoolExecutor(len(producers)) as pool:
        running = [pool.submit(producer.run, stop) for producer in producers]
        try:
            for _ in range(KILLS):
                marks = [(it.acknowledged, len(it.acknowledged)) for it in producers]
                until(lambda marks=marks: all(len(done) > mark for done, mark in marks))
                time.sleep(random.uniform(0, 0.15))
                server.restart()
        finally:
            stop.set()
        for producer in running:
            producer.result()

    until(lambda: not any(Path(team.path).iterdir()) and not any(hg.home.glob("uploads/*")), 180)
    server.stop()
    stored = hg.sql(f"SELECT note, id, count(*) AS n FROM {team.table} GROUP BY ALL")
    assert {batch["n"] for batch in stored} == {ROWS}
    for producer in producers:
        found = {batch["id"] for batch in stored if batch["note"] == producer.way}
        assert found >= set(producer.acknowledged), producer.way
    statuses = Counter(load["status"] for load in hg.json("loads"))
    assert set(statuses) <= {"partial", "duplicate"}
    assert statuses["partial"] == len(stored) == len(hg.json("rejects", team.table))
    hg.run("verify")
