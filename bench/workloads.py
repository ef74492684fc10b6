"""The benchmark's tables: their contracts, and the DuckDB SQL that makes up their rows."""

from collections.abc import Mapping
from dataclasses import dataclass

Columns = dict[str, tuple[Mapping[str, object], str]]

INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
BOOLEAN = {"type": "boolean"}
STRING = {"type": "string"}
OBJECT = {"type": "object"}
DATE = {"type": "string", "format": "date"}
TIMESTAMP = {"type": "string", "format": "date-time"}

# `edition()` changes every value that is drawn, and no key.
MACROS = """
CREATE MACRO draw(i, salt, n) AS (hash(i * 131 + salt + edition() * 17) % n::UBIGINT)::BIGINT;
CREATE MACRO pick(i, salt, items) AS items[1 + draw(i, salt, len(items))];
CREATE MACRO money(i, salt, cents) AS draw(i, salt, cents) / 100;
CREATE MACRO moment(seconds) AS
    strftime(TIMESTAMP '2024-01-01' + to_seconds(seconds), '%Y-%m-%dT%H:%M:%SZ');
CREATE MACRO handle(i) AS
    pick(i, 1, ['ana', 'bo', 'chen', 'dara', 'émile', 'farah', 'gus', 'hana', 'ivo', 'jun'])
    || '_' || pick(i, 2, ['adler', 'brandt', 'costa', 'diallo', 'eze', 'fox', 'gupta', 'ito'])
    || draw(i, 3, 1000000);
CREATE MACRO uuid_of(i) AS md5(i::VARCHAR)::UUID::VARCHAR;
"""


@dataclass(frozen=True)
class Workload:
    """Columns map a name to its JSON Schema and to SQL over the row number `i`."""

    file_format: str
    rows: int
    key: list[str]
    columns: Columns
    # SQL that defines what the columns use, beyond MACROS.
    setup: str = ""
    has_line_breaks: bool = False

    def contract(self) -> dict[str, object]:
        return {
            "type": "object",
            "fileFormat": self.file_format,
            "primaryKey": self.key,
            "required": self.key,
            "properties": {column: schema for column, (schema, _) in self.columns.items()},
        }

    def kinds(self) -> dict[str, str]:
        """Each column's format, or else its type."""
        return {name: str(s.get("format", s["type"])) for name, (s, _) in self.columns.items()}


USERS: Columns = {
    "user_id": (INTEGER, "i"),
    "username": (STRING, "handle(i)"),
    "email": (STRING, "handle(i) || pick(i, 4, ['@example.com', '@mail.example.org'])"),
    "birth_date": (DATE, "DATE '1950-01-01' + draw(i, 5, 20000)::INT"),
    "is_active": (BOOLEAN, "draw(i, 6, 10) > 1"),
    "created_at": (TIMESTAMP, "moment(i * 7 + draw(i, 7, 7))"),
    "last_login": (TIMESTAMP, "if(draw(i, 8, 10) > 0, moment(draw(i, 9, 60000000)), NULL)"),
    "profile_data": (
        OBJECT,
        "to_json({theme: pick(i, 10, ['dark', 'light']), visits: draw(i, 11, 5000),"
        " notifications: {email: draw(i, 12, 2) = 0, sms: draw(i, 13, 2) = 0}})",
    ),
}

TRIPS: Columns = {
    "trip_id": (INTEGER, "i"),
    "vendor": (INTEGER, "1 + draw(i, 1, 3)"),
    "pickup_at": (TIMESTAMP, "moment(i + draw(i, 2, 600))"),
    "dropoff_at": (TIMESTAMP, "moment(i + 600 + draw(i, 3, 3000))"),
    "passengers": (INTEGER, "if(draw(i, 4, 30) > 0, 1 + draw(i, 5, 5), NULL)"),
    "distance": (NUMBER, "money(i, 6, 3000)"),
    "pickup_zone": (INTEGER, "1 + draw(i, 7, 265)"),
    "dropoff_zone": (INTEGER, "1 + draw(i, 8, 265)"),
    "payment": (STRING, "pick(i, 9, ['card', 'card', 'cash', 'voucher', 'dispute'])"),
    "stored": (BOOLEAN, "draw(i, 10, 50) = 0"),
    "fare": (NUMBER, "money(i, 11, 9000)"),
    "tip": (NUMBER, "money(i, 12, 1500)"),
    "total": (NUMBER, "money(i, 13, 12000)"),
    "latitude": (NUMBER, "(40500000 + draw(i, 14, 400000)) / 1000000"),
    "longitude": (NUMBER, "-(73700000 + draw(i, 15, 500000)) / 1000000"),
}

EVENTS: Columns = {
    "event_id": (STRING, "uuid_of(i)"),
    "device": (STRING, "'device-' || draw(i, 1, 20000)"),
    "name": (
        {**STRING, "enum": ["transaction", "heartbeat", "error"]},
        "pick(i, 2, ['transaction', 'heartbeat', 'heartbeat', 'error'])",
    ),
    "seen_at": (TIMESTAMP, "moment(i // 20)"),
    "battery": ({**INTEGER, "minimum": 0, "maximum": 100}, "draw(i, 3, 101)"),
    "tags": ({"type": "array", "items": STRING}, "to_json(['v' || draw(i, 4, 9), 'eu'])"),
    "payload": (
        {**OBJECT, "required": ["result"], "properties": {"result": STRING, "total": NUMBER}},
        "to_json({result: pick(i, 5, ['ok', 'ok', 'declined']), total: money(i, 6, 50000),"
        " note: 'till \"' || draw(i, 7, 40) || '\", lane ' || draw(i, 8, 9)})",
    ),
}

WORKLOADS = {
    "users_csv": Workload("csv", 3_000_000, ["user_id"], USERS),
    "users_json": Workload("json", 3_000_000, ["user_id"], USERS),
    "trips_csv": Workload("csv", 4_000_000, ["trip_id"], TRIPS),
    "events_json": Workload("json", 2_500_000, ["event_id"], EVENTS),
}
