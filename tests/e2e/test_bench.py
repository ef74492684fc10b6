"""The benchmark checks its own row counts, so a tiny run tests it and every variant's load."""

import subprocess
import sys

from conftest import BINARY, ROOT


def bench(folder, *options, binary=BINARY):
    small = ["--scale=0.0005", "--repeats=1", "--peers=duckdb", f"--inputs={folder}"]
    command = [sys.executable, ROOT / "bench/main.py", f"--binary={binary}", *small, *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_every_loading_suite_and_variant_runs(tmp_path):
    # The other suites need servers and peers that only `bench/run` installs.
    suites = "--suites=load,upserts,update-all,large-file,small-loads,arrangements,repairs"
    run = bench(tmp_path, suites, "--variants=all", "--workloads=users_csv,events_json")
    assert run.returncode == 0, run.stderr
    assert "| repairs | compact, 5,000 rows |" in run.stdout
    assert "| load | users_csv, quoted |" in run.stdout
    assert "| load | events_json, varying |" in run.stdout


def test_a_wrong_count_stops_the_run(tmp_path):
    liar = tmp_path / "liar"
    liar.write_text("""#!/bin/sh\necho '{"read":2000,"loaded":1999,"rejected":0}'\n""")
    liar.chmod(0o755)
    run = bench(tmp_path, "--suites=load", "--workloads=users_csv", binary=liar)
    assert run.returncode == 1
    assert "found [(2000, 1999, 0)], expected [(2000, 2000, 0)]" in run.stderr
    assert "###" not in run.stdout
