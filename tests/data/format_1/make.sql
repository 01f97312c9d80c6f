-- Made fixture.db and fixture.db.wal. What comes before the CHECKPOINT is in the file, and the rest is in the log.
CREATE TABLE every_type (
  id INTEGER, b BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INTEGER, i64 BIGINT, i128 HUGEINT, u8 UTINYINT, u16 USMALLINT,
  u32 UINTEGER, u64 UBIGINT, narrow DECIMAL(9, 2), wide DECIMAL(38, 10), day DATE, moment TIMESTAMP, f FLOAT, d DOUBLE,
  span INTERVAL, words VARCHAR, bytes BLOB, clock TIME, instant TIMESTAMPTZ, seconds TIMESTAMP_S, millis TIMESTAMP_MS,
  nanos TIMESTAMP_NS, token UUID);
INSERT INTO every_type VALUES
  (1, false, -128, -32768, -2147483648, -9223372036854775808, -170141183460469231731687303715884105727, 0, 0, 0, 0,
   -9999999.99, -1234567890123456789012345678.0123456789, '0001-01-01', '1969-12-31 23:59:59.999999', '-inf', 'nan',
   '-1 month', '', '', '00:00:00', '1900-01-01 00:00:00+02', '1900-01-01', '1900-01-01', '1900-01-01',
   '00000000-0000-0000-0000-000000000000'),
  (2, true, 127, 32767, 2147483647, 9223372036854775807, 170141183460469231731687303715884105727, 255, 65535,
   4294967295, 18446744073709551615, 0.01, 0.0000000001, '9999-12-31', '2024-02-29 12:00:00', 0.1, 1e300,
   '1 year 2 days 3 seconds', 'Grüße from a text of more than twelve bytes', '\x00\xFF', '23:59:59.999999',
   '2024-02-29 12:00:00+00', '2024-02-29 12:00:01', '2024-02-29 12:00:00.001', '2024-02-29 12:00:00.000000001',
   'f81d4fae-7dec-11d0-a765-00a0c91e6bf6');
INSERT INTO every_type (id) VALUES (3);

-- A column for each encoding, with more than one block of rows.
CREATE TABLE readings AS
SELECT i AS id, i // 2048 AS block, 7 AS constant, NULL::INTEGER AS missing, nullif(i * 37 % 101, 0) * 1000 AS scattered,
       (i % 50 / 4)::DOUBLE AS scaled, 'kind ' || i % 5 AS kind
FROM range(5000) r(i);
CREATE TABLE notes SORTED BY (id DESC) AS SELECT i AS id, repeat('note ' || i || ' ', 10) AS note FROM range(300) r(i);
DELETE FROM readings WHERE id % 500 = 3;
UPDATE readings SET scattered = -1 WHERE id = 4000;

CREATE SCHEMA shop;
CREATE SEQUENCE shop.numbers START 100 INCREMENT 10;
CREATE TABLE shop.customers (id INTEGER PRIMARY KEY, name VARCHAR NOT NULL UNIQUE);
CREATE TABLE shop.orders (
  number BIGINT DEFAULT nextval('shop.numbers'),
  customer INTEGER REFERENCES shop.customers (id) ON DELETE CASCADE,
  amount INTEGER CHECK (amount > 0));
CREATE INDEX by_number ON shop.orders (number);
CREATE VIEW shop.totals (who, total) AS
SELECT name, sum(amount) FROM shop.customers JOIN shop.orders ON id = customer GROUP BY name;
INSERT INTO shop.customers VALUES (1, 'Ada'), (2, 'Grace');
INSERT INTO shop.orders (customer, amount) VALUES (1, 5), (2, 7);
CREATE TABLE dropped (x INTEGER);

CHECKPOINT;

INSERT INTO every_type SELECT * REPLACE (id + 10 AS id) FROM every_type;
DELETE FROM readings WHERE id BETWEEN 2040 AND 2050;
UPDATE readings SET kind = 'changed' WHERE id = 17;
INSERT INTO shop.orders (customer, amount) VALUES (1, 11);
CREATE UNIQUE INDEX by_id ON notes (id);
ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3;
DROP TABLE dropped;
