"""Whatever happens to the inputs, a refresh gives the rows that the query itself does."""

import collections
import random

import pytest
from conftest import EFFORT
from viewing import apply, send

SUMS = "count(*) AS n, sum(total) AS total"
GROUPED = {
    "by_day": f"SELECT placed_at::DATE AS day, {SUMS} FROM orders GROUP BY 1",
    "by_month": f"""SELECT date_trunc('month', placed_at AT TIME ZONE 'Asia/Kolkata') AS m, shop,
        {SUMS}, n * 2 AS twice, -- a comment
        FROM orders WHERE total > 1 OR shop IS DISTINCT FROM 'a' GROUP BY ALL HAVING n > 1""",
    "by_region": f"""SELECT region, strftime(o.placed_at, '%Y-%m-%d') AS day, {SUMS}
        FROM orders o JOIN shops USING (shop) GROUP BY region, day ORDER BY n""",
    "extremes": """SELECT placed_at::DATE AS day, shop, min(placed_at) AS first,
        max(total / 2) AS half,
        sum(total * 0.5) FILTER (total > 3) AS some, count(total) AS n
        FROM orders LEFT JOIN shops USING (shop) GROUP BY placed_at::DATE, 2 -- a comment
        """,
    "unselected": f"SELECT shop, {SUMS} FROM orders GROUP BY shop, orders.total",
    "shadowed": "SELECT total // 5 AS total, count(*) AS n FROM orders GROUP BY total",
    "averages": """SELECT shop, AVG (total) AS mean, min(placed_at) AS first, count(*) AS n,
        cents: avg((total * 0.07)::DECIMAL(4, 2)) FILTER (WHERE total > 4)
        FROM orders GROUP BY 1 ORDER BY ALL""",
    "uncounted": """SELECT region, sum(nullif(total, 3) - 4) AS total, max(shop) AS last,
        avg(nullif(total, 5)) AS mean FROM orders JOIN shops USING (shop) GROUP BY 1""",
    "kinds": "SELECT shop, count(DISTINCT total) AS n FROM orders GROUP BY 1",
    "by_any_region": f"""WITH known AS (SELECT DISTINCT shop, region FROM shops WHERE region <> 'z')
        SELECT region, median(total) AS middle, {SUMS}
        FROM orders LEFT JOIN known USING (shop) GROUP BY 1""",
    "by_shop": """SELECT s.shop, count(id) AS n
        FROM orders o RIGHT JOIN shops s ON o.shop = s.shop AND total > 7 GROUP BY 1""",
}
WHOLE = {
    "ranked": "SELECT shop, rank() OVER (ORDER BY count(*)) AS place FROM orders GROUP BY 1",
    "best": f"SELECT shop, {SUMS} FROM orders GROUP BY 1 ORDER BY n DESC, shop LIMIT 2",
    "rolled": f"SELECT shop, {SUMS} FROM orders GROUP BY ROLLUP (shop)",
    "shares": "SELECT shop, count(*) / (SELECT count(*) FROM orders) AS s FROM orders GROUP BY 1",
    "pairs": "SELECT a.shop, count(*) AS n FROM orders a JOIN orders b USING (total) GROUP BY 1",
    "recent": f"SELECT shop, {SUMS} FROM orders WHERE placed_at < current_date GROUP BY 1",
    "repeats": "SELECT shop, total FROM orders",
}
VIEWS = {**GROUPED, **WHOLE}


def change_something(hg, chance, landed, kind=None):
    def moment():
        day = chance.choice(["01-30", "01-31", "02-01", "02-02", "06-15"])
        return f"2024-{day}T{chance.choice(['00:00:00', '18:30:00', '23:59:59.999999'])}Z"

    def order():
        return {
            "id": chance.randrange(40),
            "placed_at": moment() if chance.random() < 0.9 else None,
            "shop": chance.choice([*"abcd", "it's", None]),
            "total": chance.randrange(10),
            "gone": chance.random() < 0.2,
        }

    def shop():
        region = chance.choice([*"xyz", None])
        return {"shop": chance.choice("abcde"), "region": region, "gone": chance.random() < 0.3}

    kind = (
        kind
        or chance.choices(["orders", "shops", "undo", "compact", "replace"], [5, 4, 2, 2, 1])[0]
    )
    if kind == "compact":
        hg.run("compact")
    elif kind == "undo" and landed:
        hg.run("undo", landed.pop(chance.randrange(len(landed))))
    elif kind == "shops":
        landed.append(send(hg, "shops", [shop() for _ in range(2)])["load"])
    elif kind == "new":
        records = [order() | {"id": chance.randrange(40, 1 << 60)} for _ in range(10)]
        landed.append(send(hg, "orders", records)["load"])
    else:
        flags = ["--replace"] if kind == "replace" else []
        records = [order() for _ in range(chance.choice([1, 3, 20]))]
        landed.append(send(hg, "orders", records, *flags)["load"])


@pytest.mark.parametrize("seed", range(EFFORT))
def test_recomputing_groups_gives_the_rows_of_the_whole_query(hg, seed):
    chance = random.Random(seed)
    apply(hg, {name: {"sql": sql} for name, sql in VIEWS.items()})
    differences = "\nUNION ALL ".join(
        f"""SELECT '{name}' AS view, d::VARCHAR AS row FROM (
            (FROM {name} EXCEPT ALL FROM ({sql}))
            UNION ALL (FROM ({sql}) EXCEPT ALL FROM {name})) d"""
        for name, sql in VIEWS.items()
    )
    landed = []
    extents = collections.defaultdict(list)
    hg.run("run")
    for step in range(8):
        for _ in range(chance.randint(1, 3)):
            change_something(hg, chance, landed, "new" if step % 3 == 1 else None)
        for load in hg.json("run"):
            extents[load["table"].split(".")[-1]].append("groups" in load["message"])
        assert hg.sql(differences) == [], f"seed {seed}, step {step}"
    assert {name: set(found) for name, found in extents.items()} == {
        name: {name in GROUPED} for name in extents
    }
    assert len(extents) > len(WHOLE)
    hg.run("verify")
