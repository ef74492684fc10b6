"""The JSON Schema Test Suite, through `check`."""

import json
from collections import Counter

ASSERTED_FORMATS = {"date", "date-time", "time", "email", "uuid", "uri", "ipv4", "ipv6"}
REFUSABLE_FILES = {
    "refRemote",
    "dynamicRef",
    "unevaluatedItems",
    "unevaluatedProperties",
    "hostname",
}
REFUSALS = ("never fetched", "$dynamicRef", "unevaluated", "hostname")


def cases_that_apply(group):
    schema = group["schema"]
    is_asserted = isinstance(schema, dict) and schema.get("format") in ASSERTED_FORMATS
    return [
        case
        for case in group["tests"]
        if not (is_asserted and "only an annotation" in case["description"])
    ]


def verdicts_of(hg, group, cases):
    """Whether each case passes, for each way of using the schema; None if it is refused."""
    verdicts = {}
    # As an array's item, a value meets plain JSON Schema; as a column's, it may be typed.
    for way, column, values in (
        ("item", {"items": group["schema"]}, [[case["data"]] for case in cases]),
        ("column", group["schema"], [case["data"] for case in cases]),
    ):
        contract = hg.write("contract.json", {"properties": {"v": column}})
        files = [hg.write(f"{at}.json", [{"v": value}]) for at, value in enumerate(values)]
        outcome = hg.run("--json", "check", "--contract", contract, *files, status=None)
        if outcome.status == 2:
            assert any(name in outcome.stderr for name in REFUSALS), outcome.stderr
            return None
        verdicts[way] = [row["rejected"] == 0 for row in outcome.rows if "read" in row]
    return verdicts


def test_each_case_gets_the_suites_verdict_or_is_refused_by_name(hg, shared_data):
    right, refused, wrong = Counter(), Counter(), []
    for path in sorted((shared_data / "json-schema-suite").rglob("*.json")):
        part = "formats" if path.parent.name == "format" else "keywords"
        part = "refusable" if path.stem in REFUSABLE_FILES else part
        for group in json.loads(path.read_text()):
            cases = cases_that_apply(group)
            verdicts = verdicts_of(hg, group, cases)
            if verdicts is None:
                refused[part] += len(cases)
                continue
            for case, as_item, as_column in zip(cases, *verdicts.values(), strict=True):
                # A column takes null whatever its schema says.
                if (as_item, as_column) == (case["valid"], case["valid"] or case["data"] is None):
                    right[part] += 1
                else:
                    wrong.append((path.name, group["description"], case["description"]))
    print(f"right: {dict(right)}, refused: {dict(refused)}")
    assert wrong == []
    assert refused["formats"] == 0 < right["formats"]
    assert right["keywords"] >= 0.95 * (right["keywords"] + refused["keywords"]) > 0
