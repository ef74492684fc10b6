"""Contracts in the shapes that schema generators, such as pydantic and zod, write."""

import itertools
import re

import pytest

TEXT = {"type": "string"}
NULL = {"type": "null"}
ORDER = {
    "type": "object",
    "title": "An order",
    "required": ["qty"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "integer"},
        "qty": {"type": "integer"},
        "parts": {"type": "array", "items": {"$ref": "#/definitions/Order"}},
    },
}
BY_REFERENCE = {"$ref": "#/definitions/Order", "definitions": {"Order": ORDER}}


def rejects_of(hg, contract, file):
    hg.load("t", file, contract=hg.write("c.json", contract), status=3)
    return {row["line"]: row["rule"] for row in hg.json("rejects", "t")}


def refusal_of(hg, contract):
    return hg.run("check", "--contract", hg.write("c.json", contract), status=2).stderr


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(?!\.)(?!.*\.\.)([a-z.]*)[a-z]@[a-z]+$",
        r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$",
        r"^(?=.*\d)(?=.*[)|a]).{3,}$",
        r"^(?!a|1)(\.|a|1)+$",
        r"^(?=(a|\.)1)",
    ],
)
def test_leading_lookaheads_match_as_in_a_backtracking_engine(hg, pattern):
    texts = ["".join(each) for size in range(6) for each in itertools.product("a1.@", repeat=size)]
    file = hg.write("a.json", [{"v": text} for text in texts])
    expected = {at + 1: "pattern" for at, text in enumerate(texts) if not re.search(pattern, text)}
    assert rejects_of(hg, {"properties": {"v": {**TEXT, "pattern": pattern}}}, file) == expected


@pytest.mark.parametrize(
    "pattern", ["(?=a)b", "^a(?!b)", "^(?!a)b|c", "^(?=a)?b", "^(?=(?!a))", "^" + "(?=a)" * 9]
)
def test_other_lookaheads_are_refused(hg, pattern):
    assert "lookahead" in refusal_of(hg, {"properties": {"v": {"pattern": pattern}}})


def test_the_root_may_refer_to_its_definition(hg):
    rows = [
        {"id": 1, "qty": 1, "parts": [{"qty": 2}]},
        {"id": 2},
        {"id": 3, "qty": 1, "parts": [{}]},
        {"id": 4, "qty": 1, "other": 0},
        {"id": 1, "qty": 5},
    ]
    rejects = rejects_of(hg, {**BY_REFERENCE, "primaryKey": ["id"]}, hg.write("a.json", rows))
    assert rejects == {2: "required", 3: "required", 4: "additionalProperties"}
    assert hg.value("SELECT sum(qty) FROM t") == 5

    wider = {**ORDER, "properties": {**ORDER["properties"], "note": TEXT}}
    altered = {**BY_REFERENCE, "primaryKey": ["id"], "definitions": {"Order": wider}}
    hg.run("alter", "t", "--contract", hg.write("d.json", altered))
    assert hg.value("SELECT count(note) FROM t") == 0


@pytest.mark.parametrize(
    ("contract", "phrase"),
    [
        ({**BY_REFERENCE, "required": ["id"]}, "Move required there"),
        ({"$ref": "#"}, "no columns"),
        ({"$ref": "#/$defs/a", "$defs": {"a": True}}, "is an object"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {**ORDER, "type": "array"}}}, "one row"),
    ],
)
def test_a_root_reference_drops_no_rule(hg, contract, phrase):
    assert phrase in refusal_of(hg, contract)


@pytest.mark.parametrize(
    ("column", "good", "bad", "stored_as"),
    [
        ({"anyOf": [{**TEXT, "const": "x"}, {**TEXT, "const": "y"}, NULL]}, "x", "z", "VARCHAR"),
        ({"oneOf": [{"type": "integer", "const": n} for n in (1, 2)]}, "2", "3", "BIGINT"),
        (
            {"anyOf": [{"anyOf": [{"not": {}}, {**TEXT, "format": "date"}]}, NULL]},
            "2024-01-31",
            "soon",
            "DATE",
        ),
        ({"anyOf": [{"type": "integer"}, {"type": "boolean"}]}, "true", "1.5", "JSON"),
    ],
)
def test_a_choice_within_one_type_is_that_types_column(hg, column, good, bad, stored_as):
    file = hg.write("a.csv", f"v\n{good}\n{bad}\n")
    assert list(rejects_of(hg, {"properties": {"v": column}}, file)) == [3]
    assert hg.value("SELECT typeof(v) FROM t") == stored_as


def test_unevaluated_properties_alone_closes_an_object(hg):
    closed = {"unevaluatedProperties": False}
    contract = {**closed, "properties": {"v": {**closed, "properties": {"a": {}}}}}
    file = hg.write("a.json", [{"v": {"a": 1}}, {"v": {"b": 1}}, {"w": 1}])
    assert list(rejects_of(hg, contract, file)) == [2, 3]
    assert "beside allOf" in refusal_of(hg, {**contract, "allOf": [{}]})


def test_a_reject_says_how_rules_see_a_timestamp(hg):
    column = {**TEXT, "format": "date-time", "pattern": r"\.\d{3}Z$"}
    contract = hg.write("c.json", {"properties": {"v": column}})
    file = hg.write("a.json", [{"v": "2024-01-31T09:30:00.120Z"}])
    outcome = hg.run("check", "--contract", contract, file, status=1)
    assert "no trailing zeros" in outcome.stdout + outcome.stderr
