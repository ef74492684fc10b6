"""What the server says."""

import json
from dataclasses import dataclass, fields
from typing import Literal, TypeVar

Status = Literal["queued", "loaded", "partial", "failed", "held", "duplicate", "ignored", "undone"]


class HeadgateError(Exception):
    """The server refused a request, or could not be reached; `status` is then None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Load:
    """An entry of the ledger. `read` is `loaded + rejected + superseded`."""

    load: int
    table: str
    file: str
    status: Status
    read: int
    loaded: int
    rejected: int
    superseded: int
    message: str
    sender: str | None = None
    duplicate_of: int | None = None

    @property
    def id(self) -> int:
        return self.load

    def raise_for_status(self) -> "Load":
        """Raises LoadError unless every row has been taken, now or before."""
        if self.status not in ("loaded", "duplicate"):
            raise LoadError(self)
        return self


class LoadError(HeadgateError):
    def __init__(self, load: Load) -> None:
        rejected = f", with {load.rejected} of {load.read} rows rejected" if load.rejected else ""
        summary = f"load {load.load} ({load.file}) is {load.status}{rejected}. {load.message}"
        super().__init__(summary.strip())
        self.load = load


@dataclass(frozen=True)
class Reject:
    """A record that did not load. `column` is None if no single one is at fault."""

    load: int
    file: str
    line: int
    column: str | None
    rule: str
    message: str
    record: str


_Result = TypeVar("_Result", Load, Reject)


def from_json(kind: type[_Result], line: bytes) -> _Result:
    """A newer server may say more."""
    said = json.loads(line)
    return kind(**{field.name: said[field.name] for field in fields(kind) if field.name in said})
