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
ALTER TABLE streams ADD COLUMN changes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN lot_id TEXT NOT NULL DEFAULT '';
ALTER TABLE readings ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE readings ADD COLUMN void BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE readings SET lot_id = device || ':' || lot WHERE lot != '';
CREATE INDEX readings_by_lot ON readings (lot_id, seq);
CREATE INDEX readings_by_fruit ON readings (fruit_id);
CREATE INDEX readings_placed ON readings (lot_id) WHERE latitude IS NOT NULL;
CREATE INDEX readings_suspected ON readings (time) WHERE class = 'suspected: send to a laboratory';
DROP VIEW real_readings;
CREATE VIEW real_readings AS SELECT * FROM readings WHERE NOT emulated AND NOT simulated AND NOT void;
CREATE TABLE lots (
    id TEXT PRIMARY KEY, device TEXT NOT NULL, name TEXT NOT NULL, product TEXT NOT NULL DEFAULT '',
    grower TEXT NOT NULL DEFAULT '', block TEXT NOT NULL DEFAULT '', operator TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '', started {time} NOT NULL, closed {time},
    specification TEXT NOT NULL DEFAULT '{{}}', merged_into TEXT NOT NULL DEFAULT '',
    described BOOLEAN NOT NULL DEFAULT FALSE,  -- by its device, and not only known from readings
    changed BIGINT NOT NULL DEFAULT 1,  -- counts whatever alters it or its figures
    figured BIGINT NOT NULL DEFAULT 0  -- that count, when the figures were last worked out
);
CREATE INDEX lots_by_start ON lots (started);
CREATE INDEX lots_due ON lots (id) WHERE figured != changed;
INSERT INTO lots (id, device, name, started)
SELECT lot_id, device, lot, min(time) FROM readings WHERE lot != '' GROUP BY 1, 2, 3;
CREATE TABLE lot_figures (
    lot_id TEXT PRIMARY KEY, changed BIGINT NOT NULL, fruit BIGINT NOT NULL, verdict TEXT NOT NULL,
    simulated BOOLEAN NOT NULL, first_time {time}, last_time {time}, summary TEXT NOT NULL,
    revision BIGINT NOT NULL  -- rises with each commit, so that a reader can ask for what is new
);
CREATE INDEX lot_figures_by_revision ON lot_figures (revision);
CREATE TABLE lot_values (  -- the numbers in that summary
    lot_id TEXT NOT NULL, place INTEGER NOT NULL, target TEXT NOT NULL, unit TEXT NOT NULL,
    figure TEXT NOT NULL, value FLOAT NOT NULL, low FLOAT, high FLOAT,
    PRIMARY KEY (lot_id, place)
);
CREATE TABLE changes (
    digest TEXT PRIMARY KEY, device TEXT NOT NULL, time {time} NOT NULL, subject TEXT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX changes_by_subject ON changes (subject);
CREATE TABLE corrections (  -- each corrected fruit as it now is
    fruit_id TEXT PRIMARY KEY, name TEXT NOT NULL, lot_id TEXT NOT NULL, void BOOLEAN NOT NULL
);
CREATE TABLE models (
    bundle TEXT NOT NULL, instrument TEXT NOT NULL, calibration TEXT NOT NULL,
    PRIMARY KEY (bundle, instrument)
);
CREATE TABLE checks (
    digest TEXT PRIMARY KEY, device TEXT NOT NULL, subject TEXT NOT NULL, series TEXT NOT NULL,
    name TEXT NOT NULL, unit TEXT NOT NULL, time {time} NOT NULL, value FLOAT NOT NULL, details TEXT NOT NULL
);
CREATE INDEX checks_by_series ON checks (device, series, time);
{views}
UPDATE collector SET version = 2
"""

# Other people's tools read these, so no column may go or change its meaning.
_VIEWS = """
CREATE VIEW {kind}_fruit AS
SELECT f.fruit_id, f.fruit, f.time, f.device, f.lot_id, f.lot, l.product, l.grower, l.block, f.lane,
    CASE worst WHEN 0 THEN 'ok' WHEN 1 THEN 'uncertain' ELSE 'refused' END AS status,
    n.target, n.unit, n.value, n.low, n.high, c.target AS class_target, c.class,
    (SELECT min(value) FROM lab WHERE lab.fruit_id = f.fruit_id AND lower(lab.target) = lower(n.target))
        AS lab_value,
    f.temperature_c, f.latitude, f.longitude
FROM (
    SELECT fruit_id, device, time, lot_id, min(fruit) AS fruit, min(lot) AS lot, min(lane) AS lane,
        min(temperature_c) AS temperature_c, min(latitude) AS latitude, min(longitude) AS longitude,
        max(CASE status WHEN 'ok' THEN 0 WHEN 'uncertain' THEN 1 ELSE 2 END) AS worst,
        min(CASE WHEN value IS NOT NULL THEN seq END) AS number_seq,
        min(CASE WHEN class IS NOT NULL THEN seq END) AS class_seq
    FROM readings WHERE NOT void AND cause = '' GROUP BY 1, 2, 3, 4
    HAVING {only} count(CASE WHEN emulated OR simulated THEN 1 END) > 0
) AS f
LEFT JOIN lots l ON l.id = f.lot_id
LEFT JOIN readings n ON n.fruit_id = f.fruit_id AND n.device = f.device AND n.seq = f.number_seq
LEFT JOIN readings c ON c.fruit_id = f.fruit_id AND c.device = f.device AND c.seq = f.class_seq;
CREATE VIEW {kind}_lots AS
SELECT l.id AS lot_id, l.name AS lot, l.device, product, grower, block, operator, note, started, closed,
    fruit, verdict, w.value AS within_all, w.low AS within_low, w.high AS within_high,
    m.target, m.unit, m.value AS mean, m.low AS mean_low, m.high AS mean_high
FROM lots l JOIN lot_figures f ON f.lot_id = l.id
LEFT JOIN lot_values w ON w.lot_id = l.id AND w.figure = 'within_all'
LEFT JOIN lot_values m ON m.lot_id = l.id
    AND m.place = (SELECT min(place) FROM lot_values v WHERE v.lot_id = l.id AND v.figure = 'mean')
WHERE merged_into = '' AND fruit > 0 AND {only} simulated;
CREATE VIEW {kind}_lot_values AS
SELECT lot_id, target, unit, figure, value, low, high FROM lot_values JOIN lot_figures USING (lot_id)
WHERE {only} simulated;
"""


def statements(version: int, *, time: str, binary: str) -> list[str]:
    """What makes this version from the one before it, given the database's own names for two types."""
    script = (_VERSION_1, _VERSION_2)[version - 1]
    views = _VIEWS.format(kind="real", only="NOT") + _VIEWS.format(kind="simulated", only="")
    return script.format(time=time, bytes=binary, views=views, identity=secrets.token_hex(6)).split(";")
