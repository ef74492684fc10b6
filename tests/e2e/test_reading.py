"""Files as people save them: layout, line ends, character sets, compression and damage."""

import gzip
import json

import pyarrow as pa
import pytest

PARTS = {
    "type": "object",
    "required": ["sku"],
    "properties": {"sku": {"type": "string"}, "unit_count": {"type": "integer"}},
}
CLEAN = "sku,unit_count\nbolt,4\nécrou,12\n"
ROWS = [{"sku": "bolt", "unit_count": 4}, {"sku": "écrou", "unit_count": 12}]


def load(hg, content, name="parts.csv", status=0, **settings):
    (entry,) = hg.load("t", hg.write(name, content), contract=PARTS | settings, status=status)
    return entry


def rows(hg, columns="sku, unit_count"):
    return hg.sql(f"SELECT {columns} FROM t$lineage ORDER BY _load, _line, sku")


def rejects(hg, *fields):
    return [tuple(reject[field] for field in fields) for reject in hg.json("rejects", "t")]


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


SAME_TABLE = {
    "mark.csv": b"\xef\xbb\xbf" + CLEAN.encode(),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "unended.csv": CLEAN.rstrip(),
    "semicolons.csv": CLEAN.replace(",", ";"),
    "tabs.TSV": CLEAN.replace(",", "\t"),
    "bars.csv": CLEAN.replace(",", "|"),
    "spaces.csv": 'unit_count, sku\n4, bolt\n12, "écrou"\n',
    "reordered.csv": "unit_count,sku\n4,bolt\n12,écrou\n",
    "quoted.csv": '"sku","unit_count"\n"bolt","4"\n"écrou","12"\n',
    "names.csv": CLEAN.replace("sku,unit_count", " SKU ,Unit Count"),
    "titles.csv": 'Stock, "March\nsep=,\n\n' + CLEAN,
    "blanks.csv": "sku,unit_count\n\nbolt,4\n,\n,,,\n  \nécrou,12\n\n",
    "joined.csv": "sku,unit_count\nbolt,4\n\ufeffsku,unit_count\nécrou,12\n",
    "padded.csv": "sku,unit_count,,\nbolt,4,,\nécrou,12\n",
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16be.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "one.csv.gz": gzip.compress(CLEAN.encode()),
    "members.CSV.GZ": gzip.compress(CLEAN.encode()[:20]) + gzip.compress(CLEAN.encode()[20:]),
    "frames.csv.zst": zstd(CLEAN.encode()[:20]) + zstd(CLEAN.encode()[20:]),
    "utf16.csv.gz": gzip.compress(CLEAN.encode("utf-16")),
    "lines.jsonl": ROWS,
    "case.ndjson": '\ufeff{"SKU":"bolt","Unit_Count":4.0}\r\n\r\n{"sku":"écrou","UNIT_COUNT":12}',
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "spread.json": "\n".join(json.dumps(row, indent=4) for row in ROWS),
    "utf16.json": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
}


def test_every_way_of_saving_gives_the_same_table(hg):
    names = [hg.write(name, content) for name, content in SAME_TABLE.items()]
    entries = hg.load("t", *names, contract=PARTS)
    stored = rows(hg, "_load, sku, unit_count, _extra")
    for name, entry in zip(names, entries, strict=True):
        expected = [{"_load": entry["load"], **row, "_extra": None} for row in ROWS]
        assert [row for row in stored if row["_load"] == entry["load"]] == expected, name


DAMAGED = {
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-6], "cut short"),
    "cut-member.csv.gz": (gzip.compress(CLEAN.encode()) + gzip.compress(b"a,1\n")[:5], "cut short"),
    "flipped.csv.gz": (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "checksum"),
    "junk.csv.gz": (gzip.compress(CLEAN.encode()) + b"some more bytes after it", "gzip"),
    "plain.csv.gz": (CLEAN, "name says gzip"),
    "cut.csv.zst": (zstd(CLEAN.encode())[:-3], "cut short"),
    "cut.json": (json.dumps(ROWS)[:-1], "cut short"),
    "cut-inside.json": (json.dumps(ROWS)[:-9], "cut short"),
    "two-arrays.json": (json.dumps(ROWS) * 2, "follows the end"),
    "empty.csv": ("", "empty"),
    "headless.csv": ("bolt,4\n", "no header"),
    "late.csv": ("title\n" * 100 + CLEAN, "first 100 lines"),
    "lacking.csv": ("unit_count\n4\n", 'required column "sku"'),
    "clash.csv": ("Sku,sku\na,b\n", '"Sku" (cell 1) and "sku" (cell 2)'),
    "latin-header.csv": (b"sku,qt\xe9\nbolt,4\n", "`encoding`"),
    "unmarked.csv": (CLEAN.encode("utf-16-le"), "UTF-16"),
    "workbook.csv": (b"PK\x03\x04" + bytes(40), "Excel"),
    "unknown.txt": (CLEAN, "`fileFormat`"),
}


def test_a_damaged_file_fails_whole_and_names_the_cause(hg):
    names = [hg.write(name, content) for name, (content, _) in DAMAGED.items()]
    entries = hg.load("t", *names, contract=PARTS, status=1)
    for (name, (_, cause)), entry in zip(DAMAGED.items(), entries, strict=True):
        assert entry["status"] == "failed", name
        assert cause in entry["message"], name
    assert rows(hg) == []


def test_header_only(hg):
    entry = load(hg, "sku,unit_count\n")
    assert (entry["status"], entry["read"]) == ("loaded", 0)


def test_skipped_lines_are_reported_and_lines_stay_true(hg):
    entry = load(hg, 'Stock\n\nsku,unit_count\n"top\nshelf",7\nnut,x\n', status=3)
    assert "2 lines above the header" in entry["message"]
    assert rows(hg, "sku, _line") == [{"sku": "top\nshelf", "_line": 4}]
    assert rejects(hg, "line", "column", "record") == [(6, "unit_count", "nut,x")]


def test_ragged_rows_across_block_edges(hg):
    pairs = 150_000
    entry = load(hg, "sku,unit_count\n" + "first,2,3\nsecond,5\n" * pairs, status=3)
    assert (entry["loaded"], entry["rejected"]) == (pairs, pairs)
    assert hg.sql("SELECT DISTINCT sku, unit_count, _line % 2 AS odd FROM t$lineage") == [
        {"sku": "second", "unit_count": 5, "odd": 1}
    ]


@pytest.mark.parametrize(("written", "text"), [("c", "c"), ('"c"', "c"), ('5" pipe', '5" pipe')])
def test_unclosed_quote_costs_one_line(hg, written, text):
    load(hg, f'unit_count,sku\n2,"bolt\n3,a\n4,b\n5,{written}\n6,d\n', status=3)
    assert rejects(hg, "line", "rule", "record") == [(2, "quote", '2,"bolt')]
    assert [row["sku"] for row in rows(hg)] == ["a", "b", text, "d"]


def test_wrong_encoding_rejects_the_row(hg):
    load(hg, b"sku,unit_count\n\xe9crou,12\nbolt,4\n", status=3)
    assert rows(hg) == ROWS[:1]
    ((line, column, message),) = rejects(hg, "line", "column", "message")
    assert (line, column) == (2, "sku")
    assert "`encoding`" in message


def test_encoding_keyword_yields_to_a_byte_order_mark(hg):
    load(hg, CLEAN.encode("cp1252"), encoding="windows-1252")
    load(hg, CLEAN.encode("utf-8-sig"), "marked.csv", encoding="windows-1252")
    assert rows(hg) == ROWS * 2
    entry = load(hg, b"sku\n\x81\n", "wrong.csv", status=1, encoding="windows-1252")
    assert "not windows-1252 at byte 5" in entry["message"]


def test_bad_json_lines_cost_only_themselves(hg):
    lines = [
        ('{"sku":"a","unit_count":4}xx', "syntax"),
        ('{"sku":"a","unit_count":1,"unit_count":2}', "duplicate"),
        ('{"sku":"a","SKU":"b"}', "duplicate"),
        ('{"sku":"a","x":{"k":1,"\\u006b":2}}', "duplicate"),
        ('{"sku":"a","unit_count":', "syntax"),
        ('{"sku":"\\ud800"}', "syntax"),
        ('{"sku":"a","unit_count":NaN}', "syntax"),
        ('["a",4]', "type"),
        ('{"sku":"a","unit_count":"7"}', "type"),
        ('{"sku":null}', "required"),
    ]
    good = json.dumps(ROWS[0])
    load(hg, "".join(f"{good}\n{line}\n" for line, _ in lines), "t.json", status=3)
    assert rows(hg) == ROWS[:1] * len(lines)
    assert rejects(hg, "line", "record", "rule") == [
        (2 * number, *bad) for number, bad in enumerate(lines, 1)
    ]


def test_an_object_inside_a_broken_one_is_not_a_row(hg):
    broken = '{\n  "sku": oops,\n  "parts": [\n    {"sku": "inner"}\n  ]\n}'
    load(hg, f"{broken}\n{json.dumps(ROWS[0], indent=2)}\n", "t.json", status=3)
    assert rows(hg, "sku, _line") == [{"sku": "bolt", "_line": 7}]
    assert rejects(hg, "line", "record") == [(1, broken)]


def test_unknown_fields_are_kept_or_rejected(hg):
    entry = load(hg, 'sku,Colour,\nbolt,"red ""ish""",\n')
    assert '"Colour"' in entry["message"]
    load(hg, '{"sku":"nut","size":{"m":6.0}}\n', "t.json")
    assert [row["_extra"] for row in rows(hg, "_extra")] == [
        {"Colour": 'red "ish"'},
        {"size": {"m": 6.0}},
    ]
    strict = hg.at("strict")
    load(strict, [ROWS[0], {"sku": "nut", "size": 6}], "t.json", 3, additionalProperties=False)
    assert rejects(strict, "column", "rule") == [("size", "additionalProperties")]


def test_aliases_and_defaults(hg):
    columns = {
        "sku": {"type": "string", "aliases": ["Article"]},
        "unit_count": {"type": "integer", "default": 1},
    }
    load(hg, "ARTICLE\na\n", properties=columns)
    load(hg, "sku,unit_count\nb,\n", "empty.csv", properties=columns)
    load(hg, [{"article": "c"}, {"sku": "d", "unit_count": None}], "t.json", properties=columns)
    assert [tuple(row.values()) for row in rows(hg)] == [
        ("a", 1),
        ("b", None),
        ("c", 1),
        ("d", None),
    ]


def test_standard_input_may_be_compressed(hg):
    contract = PARTS | {"fileFormat": "csv"}
    hg.load("t", "-", contract=contract, stdin=gzip.compress(CLEAN.encode()))
    assert rows(hg) == ROWS


def test_csv_spectrum(hg, shared_data):
    cases = sorted((shared_data / "csv-spectrum/csvs").glob("*.csv"))
    assert cases
    for case in cases:
        expected = json.loads((case.parents[1] / "json" / f"{case.stem}.json").read_text())
        columns = {name: {"type": "string"} for name in expected[0]}
        hg.load(case.stem, case, contract={"type": "object", "properties": columns})
        names = ", ".join(f'"{name}"' for name in columns)
        assert hg.sql(f"SELECT {names} FROM {case.stem}$lineage ORDER BY _line") == expected, case
