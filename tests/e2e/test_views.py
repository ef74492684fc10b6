import pytest
from serving import until
from viewing import DAILY, ORDERS, apply, order, send, totals

KEYED = {"daily": {"key": ["day"], "sql": DAILY}}


def refresh(hg, view="daily", *flags, **options):
    (done,) = hg.json("refresh", view, *flags, **options)
    return done["recomputed"], done["added"], done["removed"]


@pytest.fixture
def daily(hg):
    apply(hg, KEYED)
    send(hg, "orders", [order(1, 1, 10), order(2, 1, 5), order(3, 2, 7)])
    hg.run("run")
    return hg


def test_upserts_deletes_and_undo_reach_only_their_groups(daily):
    hg = daily
    assert totals(hg) == {1: 15, 2: 7}
    moved = send(hg, "orders", [order(2, 3, 6)])
    assert refresh(hg) == ("groups", 2, 1)
    assert totals(hg) == {1: 10, 2: 7, 3: 6}
    send(hg, "orders", [{"id": 3, "gone": True}])
    assert refresh(hg) == ("groups", 0, 1)
    hg.run("undo", moved["load"])
    hg.run("run")
    assert totals(hg) == {1: 15}
    hg.run("verify")


def test_an_unchanged_result_writes_nothing(daily):
    hg = daily
    before = hg.json("loads", "daily")
    send(hg, "orders", [order(1, 1, 10, shop="b")])
    assert refresh(hg) == ("groups", 0, 0)
    hg.run("compact", "orders")
    assert refresh(hg) == ("none", 0, 0)
    assert refresh(hg, "daily", "--whole") == ("whole", 0, 0)
    assert hg.json("loads", "daily") == before
    assert "view's refresh" in hg.run("undo", before[0]["load"], status=1).stderr


def test_loaded_rows_stay_and_lose_only_while_a_refresh_has_their_key(daily):
    hg = daily
    history = send(hg, "daily", [{"day": f"2024-01-0{day}", "total": 99} for day in (2, 4, 5)])
    assert (history["loaded"], history["superseded"]) == (2, 1)
    send(hg, "orders", [order(4, 4, 1)])
    hg.run("run")
    assert totals(hg) == {1: 15, 2: 7, 4: 1, 5: 99}

    hg.run("compact")
    send(hg, "orders", [{"id": 3, "gone": True}, {"id": 4, "gone": True}])
    hg.run("run")
    assert totals(hg) == {1: 15, 2: 99, 4: 99, 5: 99}
    send(hg, "daily", [{"day": "2024-01-09", "total": 3}], "--replace")
    assert refresh(hg, "daily", "--whole") == ("whole", 0, 0)
    assert totals(hg) == {1: 15, 9: 3}
    hg.run("verify")


def test_one_run_leaves_a_chain_fresh_whatever_its_names_and_schedules(hg):
    views = {
        "a_best": {"sql": "FROM b_rich ORDER BY total DESC LIMIT 1"},
        "b_rich": {"sql": "WITH b_rich AS (FROM daily) FROM b_rich WHERE total > 5"},
        "daily": {"sql": DAILY, "cron": "0 3 * * *"},
        "c_copy": {"sql": "FROM dice"},
        "dice": {"sql": "SELECT random() AS roll"},
    }
    apply(hg, views)
    rolls = set()
    for number, expected in ((1, {1: 10}), (2, {2: 20})):
        send(hg, "orders", [order(number, number, 10 * number)])
        hg.run("run")
        assert totals(hg, "a_best") == expected
        rolls.add(hg.value("SELECT roll FROM dice JOIN c_copy USING (roll)"))
    assert len(rolls) == 2
    assert "reads daily" in hg.run("drop", "daily", status=1).stderr
    hg.run("drop", "a_best")
    assert len(hg.json("views")) == len(views) - 1


@pytest.mark.parametrize(
    ("views", "status", "message"),
    [
        (
            {"a": {"sql": "FROM b"}, "b": {"sql": "FROM a"}},
            1,
            "cycle, but a reads b, which reads a",
        ),
        ({"a": {"sql": "FROM a"}}, 1, "cycle"),
        ({"a": {"sql": "SELECT totl FROM orders"}}, 2, "totl"),
        ({"a": {"sql": "SELECT id, total AS id FROM orders"}}, 2, "two columns"),
        ({"a": {"sql": DAILY, "key": "month"}}, 2, "month"),
        ({"a": {"sql": "FROM orders; FROM shops"}}, 2, "one SELECT"),
        ({"a": {"sql": "FROM read_text('orders.json')"}}, 1, "read_text"),
        ({"orders": {"sql": "FROM shops"}}, 2, "table of that name"),
    ],
)
def test_a_wrong_view_is_refused_before_anything_is_made(hg, views, status, message):
    assert message in apply(hg, views, status=status).stderr
    assert not hg.home.exists()


def test_a_row_that_no_table_holds_is_a_reject_until_the_query_stops_giving_it(daily):
    hg = daily
    send(hg, "orders", [order(9, None, 4)])
    hg.run("run", status=3)
    send(hg, "orders", [order(3, 2, 8)])
    hg.run("run")
    assert [(it["column"], it["rule"]) for it in hg.json("rejects", "daily")] == [
        ("day", "required")
    ]
    send(hg, "orders", [order(9, 2, 4)])
    assert refresh(hg) == ("groups", 1, 1)
    assert totals(hg) == {1: 15, 2: 12}
    assert hg.json("rejects", "daily") == []
    hg.run("verify")


def test_a_view_with_a_contract_of_its_own_refreshes_on_demand(hg):
    day = {"type": "string", "format": "date"}
    columns = {"day": day, "total": {"type": "integer", "maximum": 50}}
    contract = {"primaryKey": ["day"], "properties": columns}
    apply(hg, {"daily": {"sql": DAILY, "contract": contract, "on_demand": True}})
    send(hg, "orders", [order(1, 1, 10), order(2, 2, 60)])
    hg.run("run")
    assert totals(hg) == {}
    assert refresh(hg, status=3) == ("whole", 1, 0)
    send(hg, "orders", [order(2, 2, 40)])
    assert refresh(hg) == ("groups", 1, 0)
    assert (totals(hg), hg.json("rejects", "daily")) == ({1: 10, 2: 40}, [])


def test_a_key_that_repeats_fails_the_refresh_and_keeps_the_last_rows(hg):
    sql = "SELECT placed_at::DATE AS day, shop, sum(total) AS total FROM orders GROUP BY ALL"
    apply(hg, {"daily": {"key": "day", "sql": sql}})
    send(hg, "orders", [order(1, 1, 10)])
    hg.run("run")
    send(hg, "orders", [order(2, 1, 5, shop="b"), order(3, 2, 1)])
    assert "several rows with one key" in hg.run("run", status=1).stderr
    assert totals(hg) == {1: 10}


def test_the_contract_follows_the_query_and_its_inputs(hg):
    apply(hg, {"copy_of": {"sql": "FROM orders"}, **KEYED})
    send(hg, "orders", [order(1, 1, 10)])
    hg.run("run")
    wider = {**ORDERS, "properties": {**ORDERS["properties"], "note": {"default": 1}}}
    hg.run("alter", "orders", "--contract", hg.write("wider.json", wider))
    send(hg, "orders", [order(2, 1, 5)])
    hg.run("run")
    assert hg.value("SELECT note FROM copy_of WHERE id = 2") == 1

    averages = {"daily": {"key": "day", "sql": DAILY.replace("sum", "avg")}}
    apply(hg, averages, orders=wider)
    hg.run("run")
    assert totals(hg) == {1: 7.5}
    assert hg.value("SELECT count(*) FROM copy_of") == 2
    send(hg, "daily", [{"day": "2024-01-09", "total": 0.5}])
    assert "rows were loaded" in apply(hg, KEYED, orders=wider, status=1).stderr
    assert totals(hg) == {1: 7.5, 9: 0.5}


SECRET = "secret-7f3a"


def holders(hg):
    files = (path for path in hg.home.rglob("*") if path.is_file())
    return {path.parent for path in files if SECRET.encode() in path.read_bytes()}


def test_an_erased_key_leaves_the_files_of_every_view(hg):
    views = {
        "by_shop": {"sql": "SELECT shop, sum(total) AS total FROM orders GROUP BY 1"},
        "names": {"sql": "SELECT shop FROM by_shop", "every": "1d"},
        "all_rejects": {"sql": "SELECT NULL::INT AS id, shop FROM orders", "key": "id"},
    }
    apply(hg, views)
    for total in (1, 2):
        send(hg, "orders", [order(1, 1, total, SECRET), order(2, 1, total)])
        hg.run("run", status=None)
    assert len(holders(hg)) >= 4
    hg.run("erase", "orders", "--key", "1")
    assert holders(hg) == set()
    assert hg.sql("FROM names") == [{"shop": "a"}]
    hg.run("verify")


@pytest.mark.parametrize("refreshes", [False, True])
def test_an_erased_key_leaves_views_whose_queries_have_changed(hg, refreshes):
    before = {
        "moved": {"sql": "SELECT shop FROM orders"},
        "narrowed": {"sql": "SELECT total, max(shop) AS shop FROM orders GROUP BY 1"},
    }
    after = {
        "moved": {"sql": "SELECT shop FROM shops"},
        "narrowed": {"sql": "SELECT total FROM orders GROUP BY 1"},
    }
    apply(hg, before)
    send(hg, "orders", [order(1, 1, 5, SECRET), order(2, 1, 5)])
    hg.run("run")
    apply(hg, after)
    if refreshes:
        hg.run("run")
    hg.run("erase", "orders", "--key", "1")
    assert holders(hg) == set()
    assert hg.sql("FROM narrowed") == [{"total": 5}]


def test_an_erased_key_leaves_the_views_of_a_child_table(hg):
    items = {"type": "object", "properties": {"name": {"type": "string"}}}
    lines = {"type": "array", "items": items, "childTable": "lines"}
    orders = {**ORDERS, "properties": {**ORDERS["properties"], "lines": lines}}
    apply(hg, {"names": {"sql": "SELECT name FROM lines"}}, orders)
    send(hg, "orders", [{"id": 1, "lines": [{"name": SECRET}]}, {"id": 2, "lines": [{}]}])
    hg.run("run")
    assert hg.value("SELECT max(name) FROM names") == SECRET
    hg.run("erase", "orders", "--key", "1")
    assert holders(hg) == set()


def test_erase_empties_a_view_that_fails_and_names_a_former_one(hg):
    failing = {"failing": {"sql": "SELECT shop, total FROM orders", "key": "total"}}
    apply(hg, {**failing, "former": {"sql": DAILY}})
    send(hg, "orders", [order(1, 1, 1, SECRET), order(2, 1, 2)])
    hg.run("run")
    apply(hg, failing)
    send(hg, "orders", [order(3, 1, 2)])
    said = hg.run("erase", "orders", "--key", "1")
    assert "failing could not be refreshed" in said.stderr
    assert "former, which was a view" in said.stdout
    assert holders(hg) == set()
    send(hg, "orders", [order(3, 1, 3)])
    assert refresh(hg, "failing") == ("whole", 2, 0)
    hg.run("verify")


def test_new_rows_are_added_to_their_groups_without_a_look_at_older_ones(daily):
    hg = daily
    send(hg, "daily", [{"day": "2024-01-03", "total": 99}])
    (older,) = (path for path in hg.home.glob("tables/1/*.parquet"))
    send(hg, "orders", [order(4, 1, 1), order(5, 3, 2)])
    older.write_bytes(b"")
    assert refresh(hg) == ("groups", 2, 1)
    assert totals(hg) == {1: 16, 2: 7, 3: 2}


def test_updates_deletes_and_averages_need_no_look_at_the_other_rows(hg):
    columns = "count(*) AS n, sum(total) AS total, avg(total) AS mean, max(total) AS most"
    query = f"SELECT shop, {columns} FROM orders GROUP BY 1"
    apply(hg, {"daily": {"key": ["shop"], "sql": query}})
    send(hg, "orders", [order(1, 1, 10), order(2, 1, 5), order(3, 1, 1, "b")])
    (others,) = hg.home.glob("tables/1/*.parquet")
    send(hg, "orders", [order(4, 1, 7), order(5, 1, 2), order(6, 1, 3, "c")])
    hg.run("run")
    send(hg, "orders", [order(4, 1, 4, "b"), {"id": 5, "gone": True}, {"id": 6, "gone": True}])
    others.write_bytes(b"")
    assert refresh(hg) == ("groups", 2, 3)
    assert [list(row.values()) for row in hg.sql("FROM daily ORDER BY 1")] == [
        ["a", 2, 15, 7.5, 10],
        ["b", 2, 5, 2.5, 4],
    ]


@pytest.mark.parametrize(
    "column",
    ["sum(total)", "min(total)", "avg(total)", "count(total)", "max(shop::ENUM('b', 'a', 'c'))"],
)
def test_a_group_that_its_change_does_not_settle_is_read_again(hg, column):
    """Day 1 is left with nulls, 2 with nothing, 3 with a sum of zero, and 4 without its least."""
    query = f"SELECT placed_at::DATE AS day, {column} AS value FROM orders GROUP BY 1"
    apply(hg, {"daily": {"key": ["day"], "sql": query}})
    leaving = [order(day, day, 1) for day in (1, 2, 3, 4)]
    send(hg, "orders", [*leaving, order(5, 1, None), order(6, 3, 0), order(7, 4, 9)])
    hg.run("run")
    for change in [order(8, 4, 9, "b"), *({"id": row["id"], "gone": True} for row in leaving)]:
        send(hg, "orders", [change])
        assert refresh(hg)[0] == "groups"
        both = hg.sql(f"FROM daily ORDER BY 1; {query} ORDER BY 1")
        assert both[: len(both) // 2] == both[len(both) // 2 :]


def test_a_server_follows_commits_and_schedules(hg, serve):
    apply(hg, {**KEYED, "soon": {"sql": DAILY, "every": "200ms"}})
    server = serve()
    for number in (1, 2):
        server.post("/v1/tables/orders/records", [order(number, 1, 10)])
        wanted = [{"day": "2024-01-01", "total": 10 * number}]
        for view in ("daily", "soon"):
            until(lambda view=view, wanted=wanted: server.sql(f"FROM {view}") == wanted)


def test_a_view_made_in_sql_has_its_creators_grants(hg, serve):
    apply(hg, {})
    send(hg, "orders", [order(1, 1, 10)])
    server = serve()
    token = server.token("report", read=["orders", "mine.*"], write="mine.*")

    def attempt(statement):
        return server.post("/v1/sql", {"sql": statement}, token=token, status=None).status

    assert attempt("CREATE MATERIALIZED VIEW mine.places AS SELECT * FROM shops") == 400
    assert attempt(f"CREATE MATERIALIZED VIEW theirs AS {DAILY}") >= 400
    assert attempt(f"CREATE MATERIALIZED VIEW mine.daily AS {DAILY}") == 200
    assert totals(hg, "mine.daily") == {1: 10}

    hg.run("revoke", "read", "orders", "report")
    send(hg, "orders", [order(2, 1, 5)])
    hg.run("refresh", "mine.daily", status=1)
    assert totals(hg, "mine.daily") == {1: 10}
    assert attempt("DROP MATERIALIZED VIEW mine.daily") == 200
    assert hg.json("views") == []


def test_refreshes_at_once_land_each_row_once(hg):
    apply(hg, {"daily": {"sql": DAILY}})
    send(hg, "orders", [order(number, number, 1) for number in range(1, 20)])
    racers = [hg.start("refresh", "daily") for _ in range(4)]
    for racer in racers:
        assert (racer.communicate()[1], racer.returncode) == (b"", 0)
    assert hg.value("SELECT count(*) FROM daily") == 19
