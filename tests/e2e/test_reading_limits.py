"""Both sides of each limit, under a cap on memory."""

import gzip
import os
import resource
import struct

import pytest

RECORD_BYTES_MAX = 16 << 20
CONTRACT = {"type": "object", "properties": {"id": {"type": "integer"}, "v": {"type": "string"}}}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def load(hg, name, status, contract=CONTRACT):
    (entry,) = hg.load(
        "t", name, "--threads", 2, contract=contract, status=status, preexec_fn=cap_memory
    )
    return entry


def record(extension, size):
    opening, closing = ('{"id":1,"v":"', '"}') if extension == "json" else ("1,", "")
    header = "" if extension == "json" else "id,v\n"
    return f"{header}{opening}{'x' * (size - len(opening + closing))}{closing}\n"


@pytest.mark.parametrize("extension", ["csv", "json"])
def test_record_size(hg, extension):
    assert (
        load(hg, hg.write(f"a.{extension}", record(extension, RECORD_BYTES_MAX)), 0)["loaded"] == 1
    )
    entry = load(hg, hg.write(f"b.{extension}", record(extension, RECORD_BYTES_MAX + 1)), 1)
    assert "16 MiB" in entry["message"]


@pytest.mark.parametrize(
    ("extension", "start"), [("csv", b""), ("csv", b'id,v\n1,"'), ("json", b'{"v":"')]
)
def test_one_endless_line(hg, extension, start):
    four_gib = gzip.compress(start) + gzip.compress(b"x" * (4 << 20)) * 1024
    assert "16 MiB" in load(hg, hg.write(f"a.{extension}.gz", four_gib), 1)["message"]


def test_memory_does_not_grow_with_a_file(hg):
    lines = (f"{n if n % 10 else 'bad'},{n * 7919:050}\n" for n in range(300_000))
    member = gzip.compress("".join(lines).encode(), 1)
    hg.write("contract.json", CONTRACT)

    def peak(members):
        file = hg.write(f"{members}.csv.gz", gzip.compress(b"id,v\n") + member * members)
        with hg.start("load", "t", file, "--contract", "contract.json", "--threads", 2) as process:
            status, usage = os.wait4(process.pid, 0)[1:]
        assert os.waitstatus_to_exitcode(status) == 3
        return usage.ru_maxrss << 10

    # 17 MB, and 850 MB.
    assert peak(50) < peak(1) + (100 << 20)


def test_an_open_quote_is_given_up_at_the_record_limit(hg):
    rows = RECORD_BYTES_MAX // 50
    entry = load(hg, hg.write("a.csv", 'id,v\n1,"open\n' + f"2,{'x' * 60}\n" * rows), 3)
    assert (entry["loaded"], entry["rejected"]) == (rows, 1)


def test_records_of_millions_of_values(hg):
    name = hg.write("a.json", ('{"v":[' + "0," * 8_000_000 + "0]}\n") * 3)
    contract = {"type": "object", "properties": {"v": {"type": "array"}}}
    assert load(hg, name, 0, contract)["loaded"] == 3


def test_column_count(hg):
    def table(count):
        return ",".join(["id", *(f"c{n}" for n in range(1, count))]) + "\n1" + "," * (count - 1)

    assert load(hg, hg.write("a.csv", table(2000)), 0)["loaded"] == 1
    for count in (2001, 500_000):
        assert "2,000 columns" in load(hg, hg.write("b.csv", table(count)), 1)["message"]


def test_nesting(hg):
    lines = [f'{{"v":{"[" * (levels - 1)}{"]" * (levels - 1)}}}\n' for levels in (128, 129, 10**6)]
    contract = {"type": "object", "properties": {"v": {"type": "array"}}}
    assert load(hg, hg.write("a.json", "".join(lines)), 3, contract)["loaded"] == 1
    rejects = hg.json("rejects", "t")
    assert [(reject["line"], reject["rule"]) for reject in rejects] == [(2, "depth"), (3, "depth")]
    assert "128 levels" in rejects[0]["message"]


def test_file_size(hg):
    too_large = (100 << 30) + 1
    with (hg.folder / "sparse.csv").open("wb") as sparse:
        sparse.truncate(too_large)
    frame_header = b"\x28\xb5\x2f\xfd\xc0\x00" + struct.pack("<Q", too_large)
    for name in ("sparse.csv", hg.write("declared.csv.zst", frame_header)):
        assert "100 GiB" in load(hg, name, 1)["message"]


def test_tiny_records_of_a_wide_table(hg):
    columns = {f"c{n}": {"type": "string"} for n in range(2000)}
    name = hg.write("a.json", "{}\n" * 60_000)
    assert load(hg, name, 0, {"type": "object", "properties": columns})["loaded"] == 60_000
