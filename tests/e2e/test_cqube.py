"""cQube's API: specs, rows, pipelines, statuses and grants."""

import pytest
from schools import COUNT, MEALS, MEALS_HEADER, TEXT, Cqube, dataset_spec, rows_spec, setting
from serving import until

DAY = "2023-02-06"


def meal(school, served, enrolled=50):
    return {"date": DAY, "school_id": school, "served": served, "enrolled": enrolled}


def meals_csv(*rows):
    return MEALS_HEADER + "".join(f"{DAY},{row}\n" for row in rows)


@pytest.fixture
def cq(serve):
    return Cqube(serve()).set_up_meals()


def test_resends_statuses_and_missing_dimension_rows(cq):
    first = meals_csv("S1,40,50", "007,0,0", "S9,5,10", "=1+1,-1,5", "S2,,5")
    status = cq.upload("event", "meals", "m.csv", first)
    counts = [status[f"{kind}_data_count"] for kind in ("processed", "error", "unmatched")]
    assert (status["file_status"], counts) == ("Uploaded", [3, 2, 1])
    assert cq.rows("datasets.by_block") == []
    errors = cq.download("errors", "event", "meals", filename="m.csv")
    assert [row["school_id"] for row in errors] == ["'=1+1", "S2"]
    assert "minimum" in errors[0]["_reason"]
    valid = cq.download("valid", "event", "meals", pid=status["pid"])
    assert [row["school_id"] for row in valid] == ["S1", "007", "S9"]

    assert cq.run("BY_block")["unmatched_record_count"] == 1
    assert [row["school_id"] for row in cq.download("unmatched", "event", "meals")] == ["S9"]
    assert cq.rows("datasets.by_block") == [("B1", 40, 50, 80), ("B2", 0, 0, None)]
    assert cq.status("event", "meals", "m.csv")["file_status"] == "Ready_to_archive"

    assert cq.upload("event", "meals", "m.csv", meals_csv("S2,10,50"))["file_status"] == "Uploaded"
    for name in ("m.csv", "renamed.csv"):
        assert cq.upload("event", "meals", name, first)["duplicate_of"] == status["pid"]
    assert cq.send("dimension", "schools", [{"school_id": "S9", "block_id": "B2"}]) == (1, 0)
    assert cq.run("by_block") == {"message": "Processor group running successfully"}
    assert cq.rows("datasets.by_block") == [("B1", 50, 100, 50), ("B2", 5, 10, 50)]

    for name, content, wanted in [
        ("meals", MEALS_HEADER, "Ready_to_archive"),
        ("meals", meals_csv("S1,x,1"), "Error"),
        ("meals", "other\n1\n", "Error"),
        ("../Nothing", first, "Error ->No event found"),
    ]:
        assert cq.upload("event", name, "odd.csv", content)["file_status"] == wanted


def test_an_upload_keeps_its_bytes_however_they_are_cut(cq):
    """Line ends and cells look like the form's boundary, and the file spans two hash blocks."""
    schools = ["x\r\n--cu", "\r\r\n-", " a", "é", "\u00a0", " "]
    awkward = meals_csv(*(f'"{school}",1,1' for school in schools))
    cq.post_file("event", "meals", "a.csv", awkward, piece=1)
    assert cq.settled("event", "meals", "a.csv")["error_data_count"] == 2
    assert [row[1] for row in cq.rows("events.meals")] == sorted(schools[:4])

    large = meals_csv(*["S1,1,1"] * 60_000).replace("\n", "\r\n")
    first = cq.upload("event", "meals", "a.csv", large)
    cq.post_file("event", "meals", "b.csv", large, piece=4099)
    assert cq.settled("event", "meals", "b.csv")["duplicate_of"] == first["pid"]
    for changed in (large.replace("S1", "S9", 1), large[:-8] + "S9,1,1\r\n"):
        assert cq.upload("event", "meals", "a.csv", changed)["processed_data_count"] == 60_000
    uploads = cq.get("file-status", "event", "meals", filename="a.csv").json["response"]
    assert [upload["unmatched_data_count"] for upload in uploads] == [4, 0, 1, 1]


def test_posted_rows_and_put_statuses(cq):
    assert cq.send("event", "meals", [meal("S1", 1), meal(" ", 1), meal("S1", "1"), 7]) == (1, 3)
    assert cq.send("event", "meals", [{}]) == (0, 1)
    for _ in range(2):
        assert cq.send("event", "meals", [meal("S1", 2)], headers={"Idempotency-Key": "k"}) == (
            1,
            0,
        )
    for served in (1, 9):
        history = {"block_id": "B7", "sum_served": served, "sum_enrolled": 10, "percentage": 90}
        assert cq.send("dataset", "by_block", [history]) == (1, 0)
    cq.run("by_block")
    assert cq.rows("datasets.by_block") == [("B1", 3, 100, 3), ("B7", 9, 10, 90)]

    cq.upload("event", "meals", "m.csv", meals_csv("S1,1,1"))
    file = {"file_name": "meals.csv", "ingestion_type": "event", "ingestion_name": "meals"}
    for sent, shown in [("Processing", "Processing"), ("Completed_by_block", "Ready_to_archive")]:
        reply = cq.server.put("/api/ingestion/file-status", {**file, "status": sent}).json
        assert reply["ready_to_archive"] == (sent != shown)
        assert cq.status("event", "meals", "m.csv")["file_status"] == shown


def test_an_error_csv_is_refused_as_an_upload(cq):
    cq.upload("event", "meals", "m.csv", meals_csv("=1+1,-1,5"))
    corrected = cq.get("errors", "event", "meals").text.replace(",-1,", ",1,")
    assert cq.upload("event", "meals", "fixed.csv", corrected)["file_status"] == "Error"
    assert cq.rows("events.meals") == []


def test_rows_that_differ_under_an_implied_key_are_rejected(cq):
    content = "school_id,block_id\nS1,B5\nS4,B1\nS4,B2\nS5,B3\nS5,B3\nS6,\n"
    status = cq.upload("dimension", "schools", "t.csv", content)
    assert (status["file_status"], status["error_data_count"]) == ("Ready_to_archive", 3)
    errors = cq.download("errors", "dimension", "schools")
    assert [(row["_line"], row["block_id"]) for row in errors] == [
        ("3", "B1"),
        ("4", "B2"),
        ("7", ""),
    ]
    assert cq.rows("dimensions.schools") == [
        ("007", "B2"),
        ("S1", "B5"),
        ("S2", "B1"),
        ("S5", "B3"),
    ]

    rows = [{"id": 1, "name": "old"}, {"id": 1, "name": "new"}]
    cq.define(rows_spec("dimension", "implied", {"id": {"type": "number"}, "name": TEXT}))
    cq.define(rows_spec("dimension", "stated", {"name": TEXT, "id": COUNT}, primaryKey=["id"]))
    assert cq.send("dimension", "implied", rows) == (0, 2)
    assert cq.send("dimension", "stated", rows) == (2, 0)
    assert cq.rows("dimensions.stated") == [("new", 1)]
    cq.server.hg.run("verify")


def test_each_kind_of_transformer(hg, cq):
    def filters(column, comparison, value):
        named = {"filter_col": column, "filter_type": comparison, "filter": value}
        return {"filters": {"properties": {key: setting(text) for key, text in named.items()}}}

    def by_block(name, column, **more):
        totals, lookup = [name, "whole", "percentage"], ["schools", "school_id", "block_id"]
        return dataset_spec(name, ["block_id"], totals, [column], lookup=lookup, **more)

    kinds = {
        "EventToCubeIncrement": dataset_spec("rolls", ["school_id"], ["whole"], ["enrolled"]),
        "EventToCube": dataset_spec("latest", ["school_id"], ['a"; --'], ["served"]),
        "EventToCubePerFilterIncrement": by_block(
            "odd", "served", **filters("school_id", "=", "S1' OR ''='")
        ),
        "CubeToCubePerFilter": by_block(
            "large", "school_id", function="count", table="rolls", **filters("whole", ">=", "60")
        ),
        "E&CToCubePerIncrement": by_block("fed", "served", table="rolls"),
    }
    keys = "".join(f"{kind}.py,mdm,meals,{it['dataset_name']}\n" for kind, it in kinds.items())
    hg.write("keys/keys.csv", "transformer_template,program,event_name,dataset_name\n" + keys)
    hg.run("apply", hg.write("headgate.yaml", "cqube: {key_files: keys}"))
    for body in kinds.values():
        cq.define(body)
    for body in kinds.values():
        cq.link("meals", body["dataset_name"])
    cq.upload("event", "meals", "1.csv", meals_csv("S1,40,50", "S2,5,25"))
    cq.upload("event", "meals", "2.csv", meals_csv("S1,7,20", "S1,8,30"))
    for name in ("large", "latest", "odd", "fed"):
        cq.run(name)
    assert cq.rows("datasets.rolls") == [("S1", 100), ("S2", 25)]
    assert cq.rows("datasets.latest") == [("S1", 15), ("S2", 5)]
    assert cq.rows("datasets.odd") == [("B1", 0, 60, 0)]
    assert cq.rows("datasets.large") == [("B1", 1, 2, 50)]
    assert cq.rows("datasets.fed") == [("B1", 60, 125, 48)]
    assert cq.status("event", "meals", "2.csv")["file_status"] == "Completed_fed"

    wanted = {"operation": "dataset", "ingestion_name": "meals", "program": "other"}
    assert (
        cq.refusal("/spec/transformer", {**wanted, "key_file": "keys.csv"})
        == "Invalid program name"
    )
    made = cq.post("/spec/transformer", {**wanted, "key_file": "../keys/keys.csv"})["response"]
    assert len(made) == 6


def test_schedules_survive_a_restart(hg, cq):
    schedule = {"pipeline_name": "By_Block", "scheduled_at": "0 0 0 1 1 ? 2099"}
    assert (
        cq.post("/spec/schedule", schedule)["message"] == "By_Block has been successfully scheduled"
    )
    reply = cq.post("/spec/schedule", {**schedule, "scheduled_at": "* * * * * ?"})
    assert reply["message"] == "Successfully updated the schedule"
    cq.post_file("event", "meals", "m.csv", meals_csv("S1,40,50", "S9,1,1"))
    cq.server.restart()
    until(lambda: cq.status("event", "meals", "m.csv")["file_status"] == "Ready_to_archive")
    assert cq.rows("datasets.by_block") == [("B1", 40, 50, 80)]
    until(lambda: "unmatched_events" in cq.server.get("/metrics").text)
    plan = hg.run("apply", hg.write("headgate.yaml", "cqube: {timezone: Asia/Kolkata}"))
    assert "pipeline/by_block is now scheduled in Asia/Kolkata" in plan.stdout


def test_refusals_and_grants(cq):
    def at(cron):
        return {"pipeline_name": "by_block", "scheduled_at": cron}

    for path, body, message in [
        ("/ingestion/event", {}, "Event name is missing"),
        ("/ingestion/event", {"event_name": "Meals"}, "No event found"),
        ("/ingestion/dataset", {"dataset_name": "by_block"}, "dataset object is required"),
        ("/ingestion/pipeline", {"pipeline_name": "x"}, "No pipeline found"),
        ("/spec/event", rows_spec("event", "MEALS", {"a": TEXT}), "Event name already exists"),
        ("/spec/event", rows_spec("event", "again", MEALS), "Duplicate event not allowed"),
        (
            "/spec/event",
            rows_spec("event", "e", {}, required=["a"]),
            "One/more invalid required fields",
        ),
        ("/spec/schedule", at("* * * * *"), "Unexpected end of expression"),
        ("/spec/schedule", at("0 0 0 1 13 ?"), ["Month values must be between 1 and 12"]),
    ]:
        assert cq.refusal(path, body) == message
    (fault,) = cq.refusal("/spec/transformer", {})
    assert fault["message"] == "must have required property 'ingestion_name'"
    for name in ("../x", 'a"b', "a.b"):
        assert cq.refusal("/spec/event", rows_spec("event", name, MEALS))[0]["keyword"] == "pattern"
    reply = cq.post_file("event", "meals", "m.csv", "", "text/plain", status=400)
    assert reply["message"] == "Validation failed (expected type is text/csv)"

    cq.server.post("/spec/event", {}, token=None, status=401)
    sender = Cqube(cq.server, token=cq.server.token("school", write="cqube.events.meals"))
    sender.upload("event", "meals", "m.csv", meals_csv("S1,-1,1"))
    assert len(sender.download("errors", "event", "meals", filename="m.csv")) == 1
    for route in ("valid", "errors", "unmatched"):
        sender.get(route, "event", "meals", status=403)
    sender.get("file-status", "dimension", "schools", filename="s.csv", status=404)
    sender.post_file("dimension", "schools", "s.csv", "", status=404)
    sender.post("/spec/event", rows_spec("event", "mine", {"a": TEXT}), status=404)
    sender.post("/ingestion/pipeline", {"pipeline_name": "by_block"}, status=404)
    sender.post("/spec/schedule", at("* * * * * ?"), status=404)
    sender.post("/spec/s3", {"scheduled_at": "* * * * * ?", "scheduled_type": "error"}, status=403)
