"""The collector's tables. A released version never changes: add the statements of another."""

import secrets

APPLICATION_ID = 0x524C464C  # "RLFL"
VERSION = 2

_VERSION_1 = """
CREATE TABLE collector (id TEXT NOT NULL, version INTEGER NOT NULL);
CREATE TABLE readings (
    device TEXT NOT NULL, id TEXT NOT NULL, stream TEXT NOT NULL, seq BIGINT NOT NULL,
    time {time} NOT NULL, clock_ok BOOLEAN NOT NULL, lot TEXT NOT NULL, fruit TEXT NOT NULL,
    fruit_id TEXT NOT NULL, model TEXT NOT NULL, bundle TEXT NOT NULL, target TEXT NOT NULL,
    unit TEXT NOT NULL, status TEXT NOT NULL, low FLOAT, high FLOAT, code TEXT NOT NULL, reason TEXT NOT NULL,
    lane TEXT NOT NULL, temperature_c FLOAT, latitude FLOAT, longitude FLOAT, instrument TEXT NOT NULL,
    emulated BOOLEAN NOT NULL, simulated BOOLEAN NOT NULL,
    value FLOAT, class TEXT, plausible TEXT NOT NULL, received {time} NOT NULL,
    PRIMARY KEY (device, id)
);
CREATE INDEX readings_by_seq ON readings (device, stream, seq);
CREATE VIEW real_readings AS SELECT * FROM readings WHERE NOT emulated AND NOT simulated;
CREATE TABLE axes (axis TEXT PRIMARY KEY, wavelengths {bytes} NOT NULL);
CREATE TABLE scans (
    device TEXT NOT NULL, id TEXT NOT NULL, scan INTEGER NOT NULL, axis TEXT NOT NULL, quantity TEXT NOT NULL,
    integration_ms FLOAT, colour {bytes}, spectrum {bytes} NOT NULL,
    PRIMARY KEY (device, id, scan)
);
CREATE TABLE lab (
    fruit_id TEXT NOT NULL, target TEXT NOT NULL, value TEXT NOT NULL,
    PRIMARY KEY (fruit_id, target)
);
CREATE TABLE devices (device TEXT PRIMARY KEY, online BOOLEAN NOT NULL, seen {time} NOT NULL, health TEXT);
CREATE TABLE health_changes (
    device TEXT NOT NULL, time {time} NOT NULL, online BOOLEAN NOT NULL, received {time} NOT NULL,
    health TEXT NOT NULL,
    PRIMARY KEY (device, time, online)
);
CREATE TABLE streams (
    device TEXT NOT NULL, stream TEXT NOT NULL, complete_through BIGINT NOT NULL, missing BIGINT NOT NULL,
    lab_changes BIGINT NOT NULL,
    PRIMARY KEY (device, stream)
);
CREATE TABLE set_aside (
    digest TEXT PRIMARY KEY, received {time} NOT NULL, topic TEXT NOT NULL, cause TEXT NOT NULL,
    payload {bytes} NOT NULL
);
INSERT INTO collector VALUES ('{identity}', 1)
"""

_VERSION_2 = """
DROP INDEX readings_by_seq;
CREATE INDEX readings_by_seq ON readings (device, seq);
CREATE TABLE runs (  -- whose are the readings with ids that begin with this token
    token TEXT PRIMARY KEY, device TEXT NOT NULL, stream TEXT NOT NULL
);
INSERT INTO runs SELECT token, device, stream FROM (
    SELECT *, row_number() OVER (PARTITION BY token ORDER BY received, device) AS place FROM (
        SELECT substr(id, 1, 10) AS token, device, stream, min(received) AS received
        FROM readings WHERE id = substr(id, 1, 10) || '-' || seq GROUP BY 1, 2, 3
    ) AS senders
) AS ranked WHERE place = 1;
CREATE TABLE relayed (  -- readings that came from another device, or in another stream, than their run's
    device TEXT NOT NULL, stream TEXT NOT NULL, seq BIGINT NOT NULL, id TEXT NOT NULL,
    PRIMARY KEY (device, stream, seq)
);
CREATE TABLE lost (  -- readings that had not arrived when their card was replaced or put back
    token TEXT NOT NULL, first_seq BIGINT NOT NULL, last_seq BIGINT NOT NULL, device TEXT NOT NULL,
    PRIMARY KEY (token, first_seq)
);
CREATE TABLE lab_taken (digest TEXT PRIMARY KEY);
ALTER TABLE streams ADD COLUMN runs TEXT NOT NULL DEFAULT '[]';
ALTER TABLE streams ADD COLUMN lab_digest TEXT NOT NULL DEFAULT '';
-- Version 1 took these changes without noting their digests. They are fetched again, and only noted.
ALTER TABLE streams ADD COLUMN lab_unnoted BIGINT NOT NULL DEFAULT 0;
UPDATE streams SET lab_unnoted = lab_changes, lab_changes = 0;
UPDATE collector SET version = 2
"""


def statements(version: int, *, time: str, binary: str) -> list[str]:
    """What makes this version from the one before it, given the database's own names for two types."""
    script = (_VERSION_1, _VERSION_2)[version - 1]
    return script.format(time=time, bytes=binary, identity=secrets.token_hex(6)).split(";")
