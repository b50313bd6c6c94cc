"""Which start of the program stored which readings, and under which name.

A card that is put back from an image counts `seq` again, and a cloned card holds another device's
readings. Neither can know it, so a collector goes by the runs, whose random tokens begin every id.
"""

from typing import Annotated

import msgspec

from ripelight.store.sqlite import Database

TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz23456789"  # no look-alikes, no words
TOKEN_LENGTH = 10

Seq = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Run(msgspec.Struct, frozen=True, array_like=True):
    """The readings whose ids are this token, a hyphen, and each number from `first` to `last`."""

    token: Annotated[str, msgspec.Meta(pattern="^[0-9a-z]{1,64}$")]
    first: Seq
    last: Seq


_SPANS = (
    "SELECT run, token, device, first_seq, "
    "lead(first_seq - 1, 1, (SELECT last_seq FROM store)) OVER (ORDER BY run) AS last_seq FROM runs"
)


def newest(db: Database, limit: int) -> list[Run]:
    """The last runs, oldest first, without what retention has deleted."""
    kept = "fruit > (SELECT fruit_pruned FROM store)"
    oldest = f"(SELECT seq FROM readings WHERE {kept} ORDER BY fruit, seq LIMIT 1)"
    rows = db.execute(
        f"SELECT token, max(first_seq, {oldest}) AS first, last_seq FROM ({_SPANS}) "
        "WHERE first <= last_seq ORDER BY run DESC LIMIT ?",
        [limit],
    )
    return [Run(*row) for row in rows][::-1]


def under_other_names(db: Database, device: str) -> dict[str, tuple[str, int]]:
    """By token: the name that a run had, where it is not this device's, and how many readings it stored."""
    rows = db.execute(
        f"SELECT token, device, last_seq - first_seq + 1 FROM ({_SPANS}) WHERE device NOT IN ('', ?)",
        [device],
    )
    return {token: (name, count) for token, name, count in rows}


def name_unnamed(db: Database, device: str) -> None:
    """A version 1 database recorded no names, so its runs belong to whichever device opens it first."""
    db.execute("UPDATE runs SET device = ?1 WHERE device = '' AND ?1 != ''", [device])
