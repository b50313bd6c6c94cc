"""Deleting old data, where a rule asks for it. Fruit with laboratory values are always kept."""

from ripelight.store.settings import Sends, StoreSettings
from ripelight.store.sqlite import Database

_STEP = 2000  # fruit at one go, so that new results never wait long
_EXPIRED = "BETWEEN :first AND :last AND {0} NOT IN (SELECT fruit FROM lab)"


def prune(db: Database, settings: StoreSettings, sends: Sends) -> None:
    """Take one step. Whatever a configured broker has yet to accept stays."""
    if span := _span(db, "spectra_pruned", settings.keep_spectra, spare_unsent=sends == "spectra"):
        _delete_scans(db, span)
        db.execute("UPDATE store SET spectra_pruned = :last", span)
    if span := _span(db, "fruit_pruned", settings.keep_fruit, spare_unsent=sends != "nothing"):
        _delete_scans(db, span)
        expired = f"FROM readings WHERE fruit {_EXPIRED.format('fruit')}"
        unsent = db.execute(f"DELETE FROM outbox WHERE seq IN (SELECT seq {expired})", span).rowcount
        db.execute(
            "UPDATE store SET fruit_pruned = :last, backlog = backlog - :unsent, "
            "first_seq = (SELECT max(first_seq, coalesce(max(seq) + 1, 0)) FROM readings "
            "WHERE fruit BETWEEN :first AND :last)",  # a repair may have lost some of them, or all
            {**span, "unsent": unsent},
        )
        db.execute(f"DELETE {expired}", span)
        db.execute(f"DELETE FROM fruit WHERE number {_EXPIRED.format('number')}", span)


def _span(db: Database, mark: str, keep: int | None, *, spare_unsent: bool) -> dict[str, int] | None:
    if keep is None:
        return None
    done, newest = db.execute(f"SELECT {mark}, last_fruit FROM store").fetchone()
    last = min(newest - keep, done + _STEP)
    unsent = db.execute("SELECT fruit FROM readings WHERE seq = (SELECT min(seq) FROM outbox)").fetchone()
    if spare_unsent and unsent:
        last = min(last, unsent[0] - 1)
    return {"first": done + 1, "last": last} if last > done else None


def _delete_scans(db: Database, span: dict[str, int]) -> None:
    expired = f"FROM scans WHERE fruit {_EXPIRED.format('fruit')}"
    setups = db.execute(f"SELECT DISTINCT setup {expired}", span).fetchall()
    db.execute(f"DELETE {expired}", span)
    # The newest setup stays even if unused, because the next scan may refer to it.
    db.conn.executemany(
        "DELETE FROM setups WHERE setup = ? AND setup < (SELECT max(setup) FROM setups) "
        "AND NOT EXISTS (SELECT 1 FROM scans WHERE scans.setup = setups.setup)",
        setups,
    )
