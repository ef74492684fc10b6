"""Replaying rejects, as they are and corrected."""

import csv
import json

import pytest
from orders import ANY_TOTAL, alter, counts, keyed, open_rejects, plain, send, table


def replay(hg, *args, **options):
    (entry,) = hg.json("replay", "t", *args, **options)
    return counts(entry)


def export(hg, name):
    hg.run("rejects", "t", "--export", name)
    return (hg.folder / name).read_bytes().decode()


def edit_sheet(hg, name, edit, delimiter=",", **style):
    """Saves the file again as a spreadsheet would: every row in full, with quotes of its own."""
    with (hg.folder / name).open(newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file, delimiter=delimiter)
        rows = list(reader)
    for row in rows:
        edit(row)
    with (hg.folder / name).open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, reader.fieldnames, **style)
        writer.writeheader()
        writer.writerows(rows)


def test_each_row_lands_once_and_overwrites_nothing_newer(hg):
    send(hg, "a.csv", "id,total\n1,-1\n2,-2\n3,3\n4,x\n", contract=keyed(), status=3)
    send(hg, "b.csv", "id,total\n1,100\n")
    alter(hg, keyed(ANY_TOTAL))
    assert replay(hg, status=3) == ("partial", 1, 1, 1)
    assert replay(hg, status=3) == ("partial", 0, 1, 0)
    assert table(hg, "id, total, _load, _line") == [(1, 100, 2, 2), (2, -2, 1, 3), (3, 3, 1, 4)]
    assert open_rejects(hg) == [(1, 5)]
    hg.run("verify")


def test_a_replayed_row_keeps_its_place_in_its_file(hg):
    send(hg, "a.csv", "id,total\n1,-1\n1,1\n2,2\n2,-2\n", contract=keyed(), status=3)
    alter(hg, keyed(ANY_TOTAL))
    replay(hg)
    assert table(hg) == [(1, 1), (2, -2)]


def test_rows_from_before_a_replace_stay_out(hg):
    send(hg, "a.csv", "id,total\n1,-1\n2,2\n", contract=plain(), status=3)
    send(hg, "b.csv", "id,total\n3,3\n", "--replace")
    alter(hg, plain(ANY_TOTAL))
    assert replay(hg) == ("loaded", 0, 0, 1)
    assert (table(hg), open_rejects(hg)) == ([(3, 3)], [])


def test_a_header_that_no_longer_suits_keeps_its_rejects_open(hg):
    send(hg, "a.csv", "id,total\n1,-1\n", contract=plain(), status=1)
    alter(hg, plain(ANY_TOTAL, required=["note"]))
    assert replay(hg, status=3) == ("partial", 0, 1, 0)


def test_a_corrected_export_lands_once(hg):
    send(hg, "a.csv", "id;total\n1;1\n2;-2\n3;-3\n", contract=plain(), status=3)
    text = export(hg, "fix.csv")
    assert text.startswith("_load;_ordinal;_line;_reason;id;total\n")
    assert "minimum" in text
    hg.write("fix.csv", text.replace(";2;-2\n", ";2;20\n"))
    assert replay(hg, "--from", "fix.csv", status=3) == ("partial", 1, 1, 0)
    assert replay(hg, "--from", "fix.csv", status=3) == ("partial", 0, 1, 0)
    assert (table(hg), open_rejects(hg)) == ([(1, 1), (2, 20)], [(1, 4)])


@pytest.mark.parametrize("style", [{}, {"quoting": csv.QUOTE_ALL}, {"dialect": "excel-tab"}])
def test_formulas_are_disarmed_and_come_back_exactly(hg, style):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "'=1", "''+x", "'plain", "-5", 'a"\n,b', ""]
    lines = ['{},-1,"{}"\n'.format(key, note.replace('"', '""')) for key, note in enumerate(notes)]
    send(hg, "a.csv", "id,total,note\n" + "".join(lines) + "99,-1,\n", contract=keyed(), status=1)
    export(hg, "fix.csv")

    def correct(row):
        assert row["note"] == "-5" or not row["note"].startswith(("=", "+", "-", "@", "\t"))
        row["total"] = "1"

    edit_sheet(hg, "fix.csv", correct, **style)
    replay(hg, "--from", "fix.csv")
    assert table(hg, "id, note") == [*enumerate(notes), (99, None)]


def test_broken_rows_stay_open_until_they_are_mended(hg):
    content = b'id,total,note\n1,1\n2,2,a,b\n3,3,"open\n4,4,caf\xe9\n5,5,fine\n'
    send(hg, "a.csv", content, contract=keyed(), status=3)
    hg.run("rejects", "t", "--export", "fix.csv")
    assert replay(hg, "--from", "fix.csv", status=3) == ("partial", 0, 4, 0)

    text = (hg.folder / "fix.csv").read_bytes()
    mends = {b",1,1\n": b",1,1,x\n", b",a,b\n": b',"a,b"\n', b'"""open"\n': b"open\n"}
    for broken, mended in {**mends, b"caf\xe9": "café".encode()}.items():
        assert broken in text
        text = text.replace(broken, mended)
    replay(hg, "--from", hg.write("fix.csv", text))
    assert table(hg, "id, note") == [(1, "x"), (2, "a,b"), (3, "open"), (4, "café"), (5, "fine")]


def test_padding_by_a_spreadsheet_does_not_mend_a_short_row(hg):
    send(hg, "a.csv", "id,total,note\n1,1\n2,2,x\n", contract=keyed(), status=3)
    export(hg, "fix.csv")
    edit_sheet(hg, "fix.csv", lambda row: None)
    assert replay(hg, "--from", "fix.csv", status=3) == ("partial", 0, 1, 0)


def send_mixed(hg):
    contract = keyed({"note": {"type": "string", "default": "none"}})
    send(hg, "a.csv", "id,total\n1,-1\n", contract=contract, status=1)
    send(hg, "b.csv", "Note|Total|ID\nb|-1|2\n", status=1)
    send(hg, "c.json", '{"id": 3,\n "total": -1}\n{"id": 4, "total": -1\n', status=1)


MIXED = [(1, 1, "none"), (2, 1, "b"), (3, 1, "none"), (4, 1, "none")]


def mended(record):
    record = record.replace("-1", "1")
    return record + "}" if record.startswith('{"id": 4') else record


def test_one_sheet_holds_files_of_any_header_and_format(hg):
    send_mixed(hg)
    assert export(hg, "fix.csv").startswith("_load,_ordinal,_line,_record,_reason,id,total,Note\n")

    def correct(row):
        row["total"], row["_record"] = mended(row["total"]), mended(row["_record"])

    edit_sheet(hg, "fix.csv", correct)
    replay(hg, "--from", "fix.csv")
    assert table(hg, "id, total, note") == MIXED


def test_one_json_export_holds_them_too(hg):
    send_mixed(hg)
    records = [json.loads(line) for line in export(hg, "fix.jsonl").splitlines()]
    assert ["_record" in record for record in records] == [True, True, False, True]
    for record in records:
        record.update(
            {"_record": mended(record["_record"])} if "_record" in record else {"total": 1}
        )
    replay(hg, "--from", hg.write("fix.jsonl", records))
    assert table(hg, "id, total, note") == MIXED


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("id,total\n2,2\n", "_load"),
        ("_load,_ordinal,_line,_reason,id,total\n,,,,7,7\n", "line 2"),
        ("_load,_ordinal,_line,_reason,id,total\n1,1,2,,2,2\n1,1,2,,2,3\n", "line 3"),
        ('_load,_ordinal,_line,_reason,id,total\n1,1,2,"x,2,2\n', "quotes"),
        ('{"_load": 1, "_ordinal": 1, "id": 2}\n{oops\n', "line 2"),
        ('{"_load": 2, "_ordinal": 1, "id": 2}\n', "not a load of t"),
    ],
)
def test_a_file_that_is_no_export_of_this_table_changes_nothing(hg, content, complaint):
    send(hg, "a.csv", "id,total\n2,-2\n", contract=plain(), status=1)
    hg.load("other", "a.csv", contract=plain(), status=1)
    assert complaint in hg.run("replay", "t", "--from", hg.write("fix", content), status=1).stderr
    assert (table(hg), open_rejects(hg)) == ([], [(1, 2)])
