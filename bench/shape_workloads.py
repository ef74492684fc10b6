"""Tables that are unlike the standard workloads, each in one way."""

from collections.abc import Mapping

from workloads import (
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    TIMESTAMP,
    Columns,
    Workload,
)

Schema = Mapping[str, object]


def decimal(precision: int, scale: int) -> Schema:
    return {**NUMBER, "format": "decimal", "precision": precision, "scale": scale}


def matching(pattern: str) -> Schema:
    return {**STRING, "pattern": pattern}


def record(**properties: Schema) -> Schema:
    return {**OBJECT, "required": list(properties), "properties": properties}


def array(items: Schema) -> Schema:
    return {"type": "array", "minItems": 1, "items": items}


# `{}` takes a salt of the column's own.
SURVEY_ANSWERS: list[tuple[str, Schema, str]] = [
    ("score", {**INTEGER, "minimum": 0}, "draw(i, {}, 11)"),
    ("amount", NUMBER, "money(i, {}, 500000)"),
    ("region", STRING, "pick(i, {}, ['north', 'south', 'east', 'west', 'islands'])"),
    ("agreed", BOOLEAN, "draw(i, {}, 3) = 0"),
    ("count", INTEGER, "draw(i, {}, 100000)"),
    ("since", DATE, "DATE '2015-01-01' + draw(i, {}, 3650)::INT"),
    ("code", STRING, "'K' || draw(i, {}, 10000000)"),
    ("share", NUMBER, "draw(i, {}, 10000) / 10000"),
    ("rank", INTEGER, "if(draw(i, {0}, 3) = 0, draw(i, {0}, 1000), NULL)"),
    ("seen_at", TIMESTAMP, "if(draw(i, {0}, 2) = 0, moment(draw(i, {0}, 60000000)), NULL)"),
]
SURVEY: Columns = {"respondent": (INTEGER, "i")} | {
    f"q{n}_{name}": (schema, sql.format(n * 1_000_000_007))
    for n in range(1, 500)
    for name, schema, sql in [SURVEY_ANSWERS[n % len(SURVEY_ANSWERS)]]
}

READINGS: Columns = {"id": (INTEGER, "i"), "value": (NUMBER, "money(i, 1, 100000)")}

# Made-up languages. Words are as unevenly common as real ones, so they compress as real text does.
LANGUAGE_MACROS = """
CREATE MACRO words(letters, length) AS list_transform(range(20000), lambda w: array_to_string(
    list_transform(range(1 + (ln(w + 2) * length * (0.5 + draw(w, 1, 100) / 100))::INT),
        lambda n: letters[1 + draw(w * 32 + n, 2, len(letters))]), ''));
CREATE MACRO sentence(s, space, stop) AS array_to_string(
    list_transform(range(4 + draw(s, 3, 14)), lambda n:
        getvariable('words')[floor(pow(20000, draw(s * 32 + n, 4, 9973) / 9973))::INT]
        || if(draw(s * 32 + n, 5, 14) = 0, ',', '')), space) || stop;
CREATE MACRO said(s, text) AS CASE draw(s, 6, 12)
    WHEN 0 THEN '"' || text || '" ' WHEN 1 THEN text || chr(10) WHEN 2 THEN text || chr(10)
    WHEN 3 THEN text || chr(10) || chr(10) ELSE text || ' ' END;
CREATE MACRO prose(i, salt, language, most) AS array_to_string(
    list_transform(range(1 + draw(i, salt, most)),
        lambda n: getvariable(language)[1 + draw(i * 64 + n, salt + 1, 40000)]), '');
CREATE MACRO title(i, salt, language) AS
    prose(i, salt, language, 1) || prose(i, salt + 2, language, 1);
"""


def language(
    name: str, letters: str, length: float = 0.7, space: str = " ", stop: str = "."
) -> str:
    """SQL that makes the sentences from which `prose` draws."""
    return f"""
        SET VARIABLE words = words(string_split('{letters}', ''), {length});
        SET VARIABLE {name} = list_transform(range(40000),
            lambda s: said(s, sentence(s, '{space}', '{stop}')));
    """


LATIN = language("latin", "eeeeetttaaaooiinnsshhrrddllcumwfgypbvk")
OTHER_SCRIPTS = (
    language("cyrillic", "ооооеееаааииннттссррввллкмдпуяыьгзбчйхжшю")
    + language("arabic", "ااااللليييممووننررتتببعدسفهكقحجشصطزخ")
    + language("devanagari", "ाााेेककररहहििसनीतमंयलपदवोुजगबशचअ", stop="।")
    + language("han", "".join(map(chr, range(0x4E00, 0x9FA5, 9))), 0.15, "", "。")
)

TICKETS: Columns = {
    "ticket_id": (INTEGER, "i"),
    "opened_at": (TIMESTAMP, "moment(i * 40 + draw(i, 1, 40))"),
    "author": (STRING, "handle(i)"),
    "subject": ({**STRING, "maxLength": 400}, "trim(prose(i, 10, 'latin', 1), chr(10) || ' ')"),
    "body": ({**STRING, "minLength": 1, "maxLength": 65535}, "prose(i, 12, 'latin', 60)"),
}

LISTINGS: Columns = {
    "listing_id": (INTEGER, "i"),
    "city": (STRING, "pick(i, 1, ['Київ', 'القاهرة', 'मुंबई', '東京', '서울', 'Αθήνα', 'กรุงเทพ'])"),
    **{
        f"title_{name}": ({**STRING, "maxLength": 500}, f"title(i, {10 + 4 * n}, '{name}')")
        for n, name in enumerate(["cyrillic", "arabic", "devanagari", "han"])
    },
    "reaction": (STRING, "repeat(pick(i, 2, ['👍', '🎉', '❤️', '🙂', '🚲']), 1 + draw(i, 3, 3))"),
    "price": (NUMBER, "money(i, 4, 900000)"),
}

COUNTRY = {**STRING, "enum": ["DE", "FR", "IN", "BR", "US"]}
PLACE = record(
    country=COUNTRY,
    city={**STRING, "minLength": 1},
    geo=record(lat={**NUMBER, "minimum": -90, "maximum": 90}, lon=NUMBER),
)
TAX = record(code=STRING, rate=record(percent={**NUMBER, "maximum": 100}, included=BOOLEAN))
ITEM = record(
    sku={**STRING, "maxLength": 20},
    quantity={**INTEGER, "minimum": 1},
    price=record(net={**NUMBER, "minimum": 0}, taxes=array(TAX)),
)
ORDER_MACROS = """
CREATE MACRO place(i) AS {country: pick(i, 20, ['DE', 'FR', 'IN', 'BR', 'US']),
    city: 'Town ' || draw(i, 21, 3000),
    geo: {lat: draw(i, 22, 600000) / 10000, lon: draw(i, 23, 1800000) / 10000}};
CREATE MACRO item(i) AS {sku: 'SKU-' || draw(i, 24, 90000), quantity: 1 + draw(i, 25, 5),
    price: {net: money(i, 26, 30000), taxes: [{code: pick(i, 27, ['VAT', 'GST']),
        rate: {percent: pick(i, 28, [5.5, 7, 19, 20])::DOUBLE, included: draw(i, 29, 2) = 0}}]}};
CREATE MACRO parcel(i) AS {weight: money(i, 30, 2000),
    items: list_transform(range(1 + draw(i, 31, 3)), lambda n: item(i * 4 + n))};
"""
ORDERS: Columns = {
    "order_id": (INTEGER, "i"),
    "placed_at": (TIMESTAMP, "moment(i * 3)"),
    "customer": (
        record(name=STRING, account=record(since=DATE, billing=record(address=PLACE))),
        "to_json({name: handle(i), account: {since: DATE '2015-01-01' + draw(i, 5, 3000)::INT,"
        " billing: {address: place(i)}}})",
    ),
    "fulfilment": (
        record(
            route=record(carrier=STRING, to=PLACE),
            parcels=array(record(weight=NUMBER, items=array(ITEM))),
        ),
        "to_json({route: {carrier: pick(i, 6, ['post', 'courier']), \"to\": place(i + 1)}, parcels:"
        " list_transform(range(1 + draw(i, 7, 2)), lambda p: parcel(i * 2 + p))})",
    ),
}

DIGIT_MACROS = """
CREATE MACRO digits(i, salt, count) AS lpad(draw(i, salt, pow(10, count))::VARCHAR, count, '0');
CREATE MACRO exact(i, salt, whole, scale) AS
    (draw(i, salt, pow(10, 1 + draw(i, salt + 1, whole))) || '.' || digits(i, salt + 2, scale));
"""
POSTINGS: Columns = {
    "posting_id": (INTEGER, "i"),
    "booked_on": (DATE, "DATE '2024-01-01' + (i // 10000)::INT"),
    "currency": (STRING, "pick(i, 1, ['EUR', 'USD', 'INR', 'BRL'])"),
    "net": ({**decimal(12, 2), "minimum": 0}, "exact(i, 10, 6, 2)"),
    "tax": ({**decimal(12, 2), "minimum": 0}, "exact(i, 13, 4, 2)"),
    "discount": (decimal(5, 4), "if(draw(i, 2, 4) = 0, '0.' || digits(i, 3, 4), NULL)"),
    "balance": (decimal(18, 2), "(pick(i, 4, ['', '', '-']) || exact(i, 16, 10, 2))"),
    "quantity": (decimal(15, 3), "exact(i, 19, 4, 3)"),
    "exchange_rate": (decimal(18, 8), "exact(i, 22, 2, 8)"),
    "units": (decimal(38, 18), "exact(i, 25, 7, 18)"),
}

OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
PAYEES: Columns = {
    "payee_id": (INTEGER, "i"),
    "name": (
        matching(r"^\p{Lu}[\p{L}'-]+( \p{Lu}[\p{L}'-]+)+$"),
        "pick(i, 1, ['Ana', 'Émile', 'Søren', 'Дарья', 'Mary Jo', 'Ζωή', 'Jun', 'Łucja']) || ' '"
        " || pick(i, 2, ['Ad', 'O''Br', 'Müll', 'Cost', 'Núñ', 'Day-L', 'Öz', 'Gup'])"
        " || translate(draw(i, 3, 100000)::VARCHAR, '0123456789', 'aeinorstlu')",
    ),
    "email": (
        matching(r"^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}$"),
        "replace(handle(i), 'é', 'e') || pick(i, 4, ['@example.com', '@mail.example.org'])",
    ),
    "iban": (
        matching(r"^[A-Z]{2}\d{2}[A-Z0-9]{11,30}$"),
        "pick(i, 5, ['DE', 'FR', 'NL']) || digits(i, 6, 2) || pick(i, 7, ['', 'ABNA', '3000'])"
        " || digits(i, 8, 16)",
    ),
    "phone": (
        matching(r"^\+?\d{1,3}[ -]?(\(\d{2,4}\)|\d{2,4})[ -]?\d{3,4}[ -]?\d{4}$"),
        "pick(i, 9, ['+1 (212) ', '+44 20 ', '+91-80-', '4930']) || digits(i, 10, 3)"
        " || pick(i, 11, ['-', ' ', '']) || digits(i, 12, 4)",
    ),
    "website": (
        matching(r"^https?://([a-z0-9-]+\.)+[a-z]{2,}(:\d{1,5})?(/[\w./-]*)?(\?[\w=&%-]*)?$"),
        "pick(i, 13, ['https://www.', 'http://', 'https://shop.']) || 'firm' || draw(i, 14, 90000)"
        " || '.example' || pick(i, 15, ['/about/team', '/', ':8443/pay/now.html']) || '?ref='"
        " || hex(draw(i, 16, 1000000000))",
    ),
    "last_ip": (
        matching(rf"^({OCTET}\.){{3}}{OCTET}$"),
        "concat_ws('.', 10, draw(i, 17, 256), draw(i, 18, 256), draw(i, 19, 256))",
    ),
    "reference": (
        matching(r"\b(INV|CRN|PO|RMA)-20\d\d-\d{6}\b"),
        "pick(i, 20, ['', 'payment for ', 'see our letter on ']) || pick(i, 21, ['INV', 'CRN',"
        " 'PO', 'RMA']) || '-2024-' || digits(i, 22, 6) || pick(i, 23, ['', ' with thanks'])",
    ),
}

STOCK: Columns = {
    "tenant": (STRING, "pick(i // 3, 1, ['northwind', 'contoso-retail', 'fabrikam', 'tailspin'])"),
    "warehouse": (STRING, "pick(i, 2, ['eu-west', 'eu-north', 'ap-south']) || '/' || i % 3"),
    "sku": (STRING, "'SKU-' || upper(hex(i // 3 * 2654435761 % 4294967296))"),
    "on_hand": (INTEGER, "draw(i, 3, 5000)"),
    "unit_cost": (NUMBER, "money(i, 4, 40000)"),
    "counted_at": (TIMESTAMP, "moment(i + draw(i, 5, 600))"),
    "counted_by": (STRING, "handle(draw(i, 6, 500))"),
}

SHAPE_WORKLOADS = {
    "wide_csv": Workload("csv", 60_000, ["respondent"], SURVEY),
    "wide_json": Workload("json", 20_000, ["respondent"], SURVEY),
    "narrow_csv": Workload("csv", 12_000_000, ["id"], READINGS),
    "narrow_json": Workload("json", 7_000_000, ["id"], READINGS),
    "long_text_csv": Workload(
        "csv", 120_000, ["ticket_id"], TICKETS, LANGUAGE_MACROS + LATIN, has_line_breaks=True
    ),
    "long_text_json": Workload(
        "json", 120_000, ["ticket_id"], TICKETS, LANGUAGE_MACROS + LATIN, has_line_breaks=True
    ),
    "scripts_csv": Workload(
        "csv",
        250_000,
        ["listing_id"],
        LISTINGS,
        LANGUAGE_MACROS + OTHER_SCRIPTS,
        has_line_breaks=True,
    ),
    "scripts_json": Workload(
        "json",
        220_000,
        ["listing_id"],
        LISTINGS,
        LANGUAGE_MACROS + OTHER_SCRIPTS,
        has_line_breaks=True,
    ),
    "deep_json": Workload("json", 250_000, ["order_id"], ORDERS, ORDER_MACROS),
    "decimals_csv": Workload("csv", 2_200_000, ["posting_id"], POSTINGS, DIGIT_MACROS),
    "decimals_json": Workload("json", 1_000_000, ["posting_id"], POSTINGS, DIGIT_MACROS),
    "patterns_csv": Workload("csv", 1_100_000, ["payee_id"], PAYEES, DIGIT_MACROS),
    "patterns_json": Workload("json", 1_100_000, ["payee_id"], PAYEES, DIGIT_MACROS),
    "composite_json": Workload("json", 2_400_000, ["tenant", "warehouse", "sku"], STOCK),
    "composite_csv": Workload("csv", 2_400_000, ["tenant", "warehouse", "sku"], STOCK),
}
