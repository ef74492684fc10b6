"""Runs Spark and Trino on loopback."""

import json
import os
import subprocess
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from loopback import free_ports
from serving import until

ROOT = Path(__file__).resolve().parents[2]
ENGINES = ROOT / "build/engines"
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

SESSION = """
import json, sys
from pyspark.sql import SparkSession
settings, given = json.load(sys.stdin)
spark = SparkSession.builder.config(map=settings).getOrCreate()
"""


def run_spark(folder, script, given, settings):
    """Runs a script that has `spark` and `given`, and returns what it leaves in `result`."""
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": " ".join(QUICK_JVM),
        "spark.executor.extraJavaOptions": " ".join(QUICK_JVM),
        **settings,
    }
    python = str(ENGINES / "bin/python")
    (spark_home,) = ENGINES.glob("lib/python3.12/site-packages/pyspark")
    subprocess.run(
        [python, "-c", f"{SESSION}{script}\njson.dump(result, open('result', 'w'), default=str)"],
        input=json.dumps([settings, given]).encode(),
        cwd=folder,
        env={
            **os.environ,
            "JAVA_HOME": str(ENGINES / "lib/jvm"),
            "PYSPARK_PYTHON": python,
            "PYTHONPATH": str(ROOT / "sdk/python"),
            "SPARK_HOME": str(spark_home),
            "SPARK_WORKER_DIR": str(folder / "spark"),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        },
        check=True,
    )
    return json.loads((folder / "result").read_text())


def ask_trino(url, sql):
    """The rows; or None for the moments in which it has started and not yet found its one node."""
    request = urllib.request.Request(f"{url}/v1/statement", sql.encode(), {"X-Trino-User": "test"})
    rows = []
    while request:
        with urllib.request.urlopen(request) as reply:
            page = json.load(reply)
        if page.get("error", {}).get("errorName") == "NO_NODES_AVAILABLE":
            return None
        assert "error" not in page, page["error"]
        rows += page.get("data", [])
        request = page.get("nextUri")
    return rows


@contextmanager
def trino(folder, catalog):
    """Yields its URL. `catalog` holds the properties of its one catalog, `headgate`."""
    installed = ENGINES / "opt/trino-server"
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    (folder / "etc/catalog").mkdir(parents=True)
    lines = "".join(f"{name}={value}\n" for name, value in catalog.items())
    (folder / "etc/catalog/headgate.properties").write_text(lines)
    (folder / "plugin").mkdir()
    (folder / "plugin/iceberg").symlink_to(installed / "plugin/iceberg")
    settings = {
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "discovery.uri": url,
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    java = [ENGINES / "lib/jvm/bin/java", *QUICK_JVM, "-Xmx2G", *options]
    with (folder / "trino.log").open("w") as log:
        command = [*java, "-cp", f"{installed}/lib/*", "io.trino.server.TrinoServer"]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def is_up():
        assert process.poll() is None, (folder / "trino.log").read_text()[-3000:]
        with suppress(OSError), urllib.request.urlopen(f"{url}/v1/info") as reply:
            return not json.load(reply)["starting"]

    try:
        until(is_up, timeout=300)
        yield url
    finally:
        process.kill()
        process.wait()
