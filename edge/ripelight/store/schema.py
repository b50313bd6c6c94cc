"""The tables. A released migration never changes: add another, and raise VERSION with it."""

from ripelight.store import carry_over
from ripelight.store.sqlite import Database, Migrations

APPLICATION_ID = 0x524C4456  # "RLDV": tells a device's database from any other SQLite file
VERSION = 2

migrations = Migrations("device")

_VERSION_1 = """
CREATE TABLE store (  -- one row
    stream TEXT NOT NULL,  -- names this database's sequence of readings; '' until a writer opens it
    last_fruit INTEGER NOT NULL DEFAULT 0,
    last_seq INTEGER NOT NULL DEFAULT 0,
    backlog INTEGER NOT NULL DEFAULT 0,  -- rows in the outbox, which would be slow to count
    lot INTEGER REFERENCES lots,  -- the open one
    spectra_pruned INTEGER NOT NULL DEFAULT 0,  -- retention has dealt with the fruit up to these numbers
    fruit_pruned INTEGER NOT NULL DEFAULT 0,
    first_seq INTEGER NOT NULL DEFAULT 1  -- from here on, every reading of the stream is still stored
);
CREATE TABLE runs (  -- one for each start of the program that stored something
    run INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,  -- random; ids begin with it, so a restored backup repeats none
    boot TEXT NOT NULL  -- monotonic times compare only within one boot
);
CREATE TABLE lots (
    lot INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    started TEXT NOT NULL,
    closed TEXT,
    fruit INTEGER NOT NULL DEFAULT 0,
    specification TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE tallies (  -- running sums, so that a lot's summary need not read its readings
    lot INTEGER NOT NULL REFERENCES lots,
    model TEXT NOT NULL,
    target TEXT NOT NULL,
    unit TEXT NOT NULL,
    simulated INTEGER NOT NULL,  -- the model was, or the instrument was emulated
    status TEXT NOT NULL,
    class TEXT NOT NULL,  -- '' for numbers
    n INTEGER NOT NULL,
    total REAL NOT NULL,
    squares REAL NOT NULL,
    judged INTEGER NOT NULL,  -- against the present specification; fewer than n if some were deleted first
    within INTEGER NOT NULL,
    PRIMARY KEY (lot, model, target, unit, simulated, status, class)
) WITHOUT ROWID;
CREATE TABLE fruit (
    number INTEGER PRIMARY KEY,  -- the true order, whatever the clock said
    run INTEGER NOT NULL REFERENCES runs,
    time TEXT NOT NULL,
    clock_ok INTEGER NOT NULL,
    monotonic REAL NOT NULL,
    lot INTEGER REFERENCES lots,
    name TEXT NOT NULL COLLATE NOCASE,
    lane TEXT NOT NULL,
    temperature_c REAL,
    latitude REAL,
    longitude REAL,
    instrument TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    source TEXT NOT NULL
);
CREATE INDEX fruit_by_lot ON fruit (lot) WHERE lot IS NOT NULL;
CREATE INDEX fruit_by_name ON fruit (name) WHERE name != '';
CREATE TABLE sources (source TEXT PRIMARY KEY) WITHOUT ROWID;  -- graded files; retention spares this
CREATE TABLE readings (
    seq INTEGER PRIMARY KEY,
    fruit INTEGER NOT NULL REFERENCES fruit,
    model TEXT NOT NULL,
    bundle TEXT NOT NULL,
    target TEXT NOT NULL,
    unit TEXT NOT NULL,
    status TEXT NOT NULL,
    value BLOB,  -- a number or a class: this type converts neither
    low REAL,
    high REAL,
    plausible TEXT NOT NULL,
    code TEXT NOT NULL,
    reason TEXT NOT NULL,
    simulated INTEGER NOT NULL
);
CREATE INDEX readings_by_fruit ON readings (fruit);
CREATE TABLE setups (  -- arrays are little-endian: 64-bit floats for wavelengths, 32-bit for all others
    setup INTEGER PRIMARY KEY,
    instrument TEXT NOT NULL,
    quantity TEXT NOT NULL,
    integration_ms REAL,
    details TEXT NOT NULL,
    wavelengths BLOB NOT NULL,
    dark BLOB,
    white BLOB
);
CREATE TABLE scans (
    scan INTEGER PRIMARY KEY,
    fruit INTEGER NOT NULL REFERENCES fruit,
    setup INTEGER NOT NULL REFERENCES setups,
    colour BLOB,
    spectrum BLOB,
    counts BLOB
);
CREATE INDEX scans_by_fruit ON scans (fruit);
CREATE INDEX scans_by_setup ON scans (setup);
CREATE TABLE outbox (seq INTEGER PRIMARY KEY REFERENCES readings);
CREATE TABLE lab (
    fruit INTEGER NOT NULL REFERENCES fruit,
    target TEXT NOT NULL COLLATE NOCASE,
    value TEXT NOT NULL,
    PRIMARY KEY (fruit, target)
) WITHOUT ROWID;
CREATE TABLE lab_changes (  -- every entry into lab, in order, for a collector to follow
    change INTEGER PRIMARY KEY,
    fruit_id TEXT NOT NULL,
    target TEXT NOT NULL,
    value TEXT NOT NULL  -- '' withdraws it
);
CREATE TABLE checks (
    number INTEGER PRIMARY KEY,
    series TEXT NOT NULL,
    value REAL NOT NULL,
    time TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX checks_by_series ON checks (series);
CREATE VIEW named_fruit AS
SELECT f.number, token || '-F' || f.number AS fruit_id,
    CASE f.name WHEN '' THEN 'F' || f.number ELSE f.name END AS fruit, f.name, f.lot AS lot_number,
    coalesce(l.name, '') AS lot, token, time, clock_ok, lane, temperature_c, latitude, longitude,
    instrument, emulated
FROM fruit f CROSS JOIN runs USING (run) LEFT JOIN lots l USING (lot);
CREATE VIEW results AS
SELECT token || '-' || seq AS id, time, lot, f.fruit, model, status, value, low, high, reason, code, target,
    unit, plausible, lane, temperature_c, latitude, longitude, fruit_id, seq, bundle, instrument, clock_ok,
    emulated, simulated, number, lot_number
FROM readings r JOIN named_fruit f ON number = r.fruit;
"""


@migrations()
def version_1(db: Database) -> None:
    db.executescript(_VERSION_1)
    db.execute("INSERT INTO store (stream) VALUES ('')")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")


_VERSION_2 = """
ALTER TABLE runs ADD COLUMN device TEXT NOT NULL DEFAULT '';  -- the name that the device had then
ALTER TABLE runs ADD COLUMN first_seq INTEGER NOT NULL DEFAULT 1;
UPDATE runs SET first_seq = coalesce(
    (SELECT seq FROM readings WHERE fruit >= starts.number ORDER BY fruit, seq LIMIT 1), 1
) FROM (SELECT run, min(number) AS number FROM fruit GROUP BY run) AS starts WHERE starts.run = runs.run;
DELETE FROM runs WHERE run NOT IN (SELECT run FROM fruit);  -- retention left nothing of them
ALTER TABLE store ADD COLUMN device TEXT NOT NULL DEFAULT '';  -- its present name
ALTER TABLE fruit ADD COLUMN cause TEXT NOT NULL DEFAULT '';  -- why it was diverted, to be run again
ALTER TABLE fruit ADD COLUMN void INTEGER NOT NULL DEFAULT 0;
CREATE INDEX fruit_set_apart ON fruit (number) WHERE void OR cause != '';
CREATE INDEX readings_in_doubt ON readings (fruit, status) WHERE status != 'ok';
CREATE INDEX readings_suspected ON readings (fruit) WHERE value = 'suspected: send to a laboratory';
DROP VIEW results;
DROP VIEW named_fruit;
DROP TABLE tallies;
DROP TABLE lots;
PRAGMA user_version = 2;
"""

# Temporary ones hide those of a version 1 database that can only be read.
_VERSION_2_PARTS = """
CREATE {temp} TABLE lots (
    lot INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    started TEXT NOT NULL,
    closed TEXT,
    fruit INTEGER NOT NULL DEFAULT 0,  -- that count
    specification TEXT NOT NULL DEFAULT '{{}}',
    id TEXT NOT NULL UNIQUE,  -- across devices
    product TEXT NOT NULL DEFAULT '',
    grower TEXT NOT NULL DEFAULT '',
    block TEXT NOT NULL DEFAULT '',
    operator TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    merged_into TEXT NOT NULL DEFAULT '',
    verdict TEXT NOT NULL DEFAULT ''  -- for searching; it is not kept up while the lot is open
);
CREATE {temp} TABLE tallies (  -- running sums, so that a lot's summary need not read its readings
    lot INTEGER PRIMARY KEY REFERENCES lots,
    tally BLOB NOT NULL  -- MessagePack
);
CREATE {temp} TABLE models (  -- what the figures need to know of each bundle, as JSON
    bundle TEXT NOT NULL,
    instrument TEXT NOT NULL,
    calibration TEXT NOT NULL,
    PRIMARY KEY (bundle, instrument)
);
CREATE {temp} TABLE changes (  -- to lots, fruit, models and charts, in order, for a collector to follow
    change INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    device TEXT NOT NULL,
    subject TEXT NOT NULL,  -- the id of a lot or a fruit, or ''
    entry TEXT NOT NULL,
    digest TEXT NOT NULL  -- of it and all before it
);
CREATE INDEX changes_by_subject ON changes (subject) WHERE subject != '';
CREATE {temp} VIEW named_fruit AS
SELECT f.number, token || '-F' || f.number AS fruit_id,
    CASE f.name WHEN '' THEN 'F' || f.number ELSE f.name END AS fruit, f.name, f.lot AS lot_number,
    coalesce(l.name, '') AS lot, token, time, clock_ok, lane, temperature_c, latitude, longitude,
    instrument, emulated, coalesce(l.id, '') AS lot_id, cause, void, product, grower, block, operator
FROM fruit f CROSS JOIN runs USING (run) LEFT JOIN lots l USING (lot);
CREATE {temp} VIEW results AS
SELECT token || '-' || seq AS id, time, lot, f.fruit, model, status, value, low, high, reason, code, target,
    unit, plausible, lane, temperature_c, latitude, longitude, fruit_id, seq, bundle, instrument, clock_ok,
    emulated, simulated, number, lot_number, lot_id, cause, void, product, grower, block, operator
FROM readings r JOIN named_fruit f ON number = r.fruit;
"""
_VERSION_1_AS_2 = """
PRAGMA temp_store = MEMORY;
CREATE TEMP VIEW store AS SELECT *, '' AS device FROM main.store;
CREATE TEMP VIEW fruit AS SELECT *, '' AS cause, 0 AS void FROM main.fruit;
"""


@migrations()
def version_2(db: Database) -> None:
    old = carry_over.read(db)
    db.executescript(_VERSION_2 + _VERSION_2_PARTS.format(temp=""))
    carry_over.write(db, old)


def show_as_newest(db: Database) -> None:
    """Let a read-only connection see an older database as if it had been migrated."""
    if db.execute("PRAGMA user_version").fetchone()[0] == 1:
        old = carry_over.read(db)
        db.executescript(_VERSION_1_AS_2 + _VERSION_2_PARTS.format(temp="TEMP"))
        with db.atomic():
            carry_over.write(db, old)
