"""Writes a workload's file in one of several ways. The bytes depend only on DuckDB's version."""

import json
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from shape_workloads import SHAPE_WORKLOADS
from workloads import MACROS, TIMESTAMP, WORKLOADS, Workload

ALL_WORKLOADS = WORKLOADS | SHAPE_WORKLOADS
BAD_VALUE = "unknown"


@dataclass(frozen=True)
class Variant:
    formats: tuple[str, ...] = ("csv", "json")
    reverse_columns: bool = False
    quote_all: bool = False
    crlf: bool = False
    vary_field_order: bool = False
    drop_fields: bool = False
    shuffle_rows: bool = False
    # One row in so many has BAD_VALUE for a timestamp.
    bad_one_in: int | None = None
    # Every key comes twice, with other values.
    repeat_keys: bool = False
    compression: str | None = None
    # The plain file, which Headgate reads from a pipe. The peers still get the file itself.
    piped: bool = False


VARIANTS = {
    "plain": Variant(),
    "reordered": Variant(reverse_columns=True),
    "quoted": Variant(("csv",), quote_all=True),
    "crlf": Variant(crlf=True),
    "varying": Variant(("json",), vary_field_order=True),
    "missing": Variant(("json",), drop_fields=True),
    "shuffled": Variant(shuffle_rows=True),
    "bad": Variant(bad_one_in=100),
    "tenth-bad": Variant(bad_one_in=10),
    "repeated": Variant(repeat_keys=True, shuffle_rows=True),
    "piped": Variant(piped=True),
    "gzip": Variant(compression="gzip"),
    "zstd": Variant(compression="zstd"),
    "all-bad": Variant(bad_one_in=1),
}
SUFFIXES = {None: "", "gzip": ".gz", "zstd": ".zst"}


def scaled(rows: int, scale: float) -> int:
    """In whole thousands, so that shares of it are exact."""
    return max(1, round(rows * scale / 1000)) * 1000


@dataclass(frozen=True)
class Input:
    """One file under `root`, of `table_rows` rows unless it is a sample."""

    root: Path
    workload_name: str
    table_rows: int
    variant_name: str = "plain"
    # A later edition has other values for the same keys, and a later stamp in its name.
    edition: int = 0
    # Only so many keys, scattered over the table.
    sample: int | None = None

    @property
    def workload(self) -> Workload:
        return ALL_WORKLOADS[self.workload_name]

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.variant_name]

    @property
    def rows(self) -> int:
        return self.sample or self.table_rows

    @property
    def bad_rows(self) -> int:
        return self.rows // self.variant.bad_one_in if self.variant.bad_one_in else 0

    @property
    def superseded_rows(self) -> int:
        return self.rows // 2 if self.variant.repeat_keys else 0

    @property
    def loaded_rows(self) -> int:
        """The rows that an empty table ends with."""
        return self.rows - self.bad_rows - self.superseded_rows

    @property
    def columns(self) -> list[str]:
        """In the file's order."""
        return list(self.workload.columns)[:: -1 if self.variant.reverse_columns else 1]

    @property
    def contract(self) -> Path:
        size = "" if self.table_rows == self.workload.rows else f"-{self.table_rows}"
        return self.root / f"{self.workload_name}{size}" / "contract.json"

    @property
    def path(self) -> Path:
        folder = self.contract.parent
        if self.variant_name != "plain" and not self.variant.piped:
            folder /= self.variant_name
        if self.edition or self.sample:
            folder /= f"update-{self.rows}"
        day = date(2025, 1, 1) + timedelta(self.edition)
        extension = self.workload.file_format + SUFFIXES[self.variant.compression]
        return folder / f"{self.workload_name}_{day:%Y%m%d}T000000Z.{extension}"

    def update(self, edition: int, sample: int | None = None) -> "Input":
        return replace(self, edition=edition, sample=sample)


def row_numbers(file: Input) -> str:
    if file.sample:
        stride = file.table_rows // file.sample
        picked = f"n * {stride} + draw(n, 90, {stride})"
        return f"SELECT {picked} AS i FROM range({file.sample}) t(n) ORDER BY hash(n)"
    order = "ORDER BY hash(i)" if file.variant.shuffle_rows else ""
    return f"FROM range({file.rows}) t(i) {order}"


def values(file: Input) -> dict[str, str]:
    """SQL for each column, in the file's order."""
    columns = file.workload.columns
    sql = {name: columns[name][1] for name in file.columns}
    if every := file.variant.bad_one_in:
        name = next(name for name, (schema, _) in columns.items() if schema == TIMESTAMP)
        is_bad = f"i % {every} = draw(i // {every}, 91, {every})"
        sql[name] = f"if({is_bad}, '{BAD_VALUE}', {sql[name]})"
    if file.variant.repeat_keys:
        for name in file.workload.key:
            sql[name] = re.sub(r"\bi\b", "(i // 2)", sql[name])
    if file.variant.quote_all:
        # DuckDB never quotes a null.
        sql = {name: f"coalesce(({value})::VARCHAR, '')" for name, value in sql.items()}
    return sql


def json_line(file: Input) -> str:
    """SQL for a line of JSON that DuckDB's own writer would not write."""
    kinds = file.workload.kinds()
    members = []
    for salt, (name, value) in enumerate(values(file).items(), start=100):
        text = value if kinds[name] == "decimal" else f"to_json({value})::VARCHAR"
        member = f"""'"{name}":' || coalesce({text}, 'null')"""
        if file.variant.drop_fields and name not in file.workload.key:
            member = f"if(draw(i, {salt}, 5) > 0, {member}, NULL)"
        members.append(member)
    if file.variant.vary_field_order:
        draws = ", ".join(f"draw(i, {100 + n}, 1000000)" for n in range(len(members)))
        shuffled = f"list_select([{', '.join(members)}], list_grade_up([{draws}]))"
        return f"'{{' || array_to_string({shuffled}, ',') || '}}'"
    return f"'{{' || concat_ws(',', {', '.join(members)}) || '}}'"


def copy_statement(file: Input) -> str:
    variant = file.variant
    select = ", ".join(f'{sql} AS "{name}"' for name, sql in values(file).items())
    options = f"FORMAT {file.workload.file_format}"
    # DuckDB would write a decimal by way of a double.
    has_decimals = "decimal" in file.workload.kinds().values()
    irregular = variant.crlf or variant.drop_fields or variant.vary_field_order or has_decimals
    if file.workload.file_format == "json" and irregular:
        select = json_line(file)
        options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t'"
    if variant.quote_all:
        options += ", FORCE_QUOTE *"
    if variant.crlf:
        options += r", NEW_LINE '\r\n'"
    if variant.compression:
        options += f", COMPRESSION {variant.compression}"
    return f"COPY (SELECT {select} FROM ({row_numbers(file)})) TO ? ({options})"


def write(file: Input) -> None:
    """Writes the file and its contract. The file gets its name only once it is whole."""
    import duckdb

    file.path.parent.mkdir(parents=True, exist_ok=True)
    file.contract.write_text(json.dumps(file.workload.contract(), indent=2) + "\n")
    unfinished = file.path.with_name("unfinished")
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.execute(f"CREATE MACRO edition() AS {file.edition}; {MACROS}{file.workload.setup}")
        db.execute(copy_statement(file), [str(unfinished)])
    unfinished.rename(file.path)
