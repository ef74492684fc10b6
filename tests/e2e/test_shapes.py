"""Files long enough for the quick ways of reading and compressing to be chosen come back whole."""

import json
import random
from decimal import Decimal

import pytest

TEXT = {"type": "string"}


def table(**columns):
    return {"primaryKey": ["id"], "properties": {"id": {"type": "integer"}, **columns}}


def test_prose_amounts_and_rare_values_come_back_as_sent(hg):
    draw = random.Random(1)
    alphabets = ("etaoinshr", "оеаинтсрв", "東京大阪名古屋", 'é😀"\\\n')
    words = ["".join(draw.choices(a, k=draw.randint(2, 9))) for a in alphabets for _ in range(900)]
    rows = [
        {
            "id": n,
            "body": " ".join(draw.choices(words, k=draw.randint(0, 12))),
            "amount": draw.randrange(10**8) / 100,
            "units": draw.randrange(10**24),
            "rare": n if draw.random() < 0.01 else None,
            "usual": None if draw.random() < 0.01 else n % 2 == 0,
        }
        for n in range(25_000)
    ]
    contract = table(
        body=TEXT,
        amount={"type": "number"},
        units={"type": "number", "format": "decimal", "precision": 38, "scale": 0},
        rare={"type": "integer"},
        usual={"type": "boolean"},
    )
    hg.load("t", hg.write("a.json", rows), contract=contract)
    stored = hg.run("--json", "sql", "FROM t ORDER BY id").exact_rows
    assert stored == json.loads(json.dumps(rows), parse_float=Decimal)


def test_a_pattern_judges_late_rows_as_it_does_early_ones(hg):
    codes = ["ÉA-12", "ÉA-1", "xÉA-12", "ZZ-345", "", "AB-" + "7" * 200]
    rows = [{"id": n, "code": codes[n % 6], "all": [codes[n // 6 % 6]]} for n in range(7200)]
    code = {**TEXT, "pattern": r"^\p{Lu}{2}-\d{2,}$"}
    contract = table(code=code, all={"type": "array", "items": code})
    hg.load("t", hg.write("a.json", rows), contract=contract, status=3)
    good = {0, 3, 5}
    assert hg.value("SELECT list(id ORDER BY id) FROM t") == [
        n for n in range(7200) if n % 6 in good and n // 6 % 6 in good
    ]


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [
        ("windows-1252", "é€"),
        ("utf-16le", "é東😀"),
        ("shift_jis", "東ソ表"),
        ("iso-2022-jp", "東京"),
    ],
)
def test_other_letters_may_stand_anywhere_among_ascii(hg, encoding, letters):
    notes = [f"{'a' * (n % 67)}{letters[: 1 + n % 3] * (1 + n % 11)}b" for n in range(500)]
    text = "id,note\n" + "".join(f"{n},{note}\n" for n, note in enumerate(notes))
    contract = table(note=TEXT) | {"encoding": encoding}
    hg.load("t", hg.write("a.csv", text.encode(encoding)), contract=contract)
    assert hg.value("SELECT list(note ORDER BY id) FROM t") == notes


def test_half_a_character_before_ascii_fails_the_file(hg):
    text = "id,note\n1," + "a" * 13 + "\ud83d" + "b" * 40 + "\n"
    name = hg.write("a.csv", text.encode("utf-16-le", "surrogatepass"))
    (load,) = hg.load("t", name, contract=table(note=TEXT) | {"encoding": "utf-16le"}, status=1)
    assert "at byte 47" in load["message"]
