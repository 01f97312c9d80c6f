-- Bulk changes, each with a query that checks it. A repeated run leaves the same rows.
-- They run in order, and those after load_keyed use its table.
-- table: events
SELECT range AS id, pick(range, 1, 50)::INTEGER AS kind, (pick(range, 2, 100000) / 100)::DECIMAL(12, 2) AS price,
       'state ' || pick(range, 3, 20) AS state
FROM range((10000000 * {SCALE})::BIGINT);
-- table: news
SELECT range * 7919 % (4000000 * {SCALE})::BIGINT AS id, pick(range, 4, 1000) AS amount
FROM range((1000000 * {SCALE})::BIGINT);

-- query: update_sparse
UPDATE events SET price = kind WHERE id % 100 = 0;
SELECT sum(price) FROM events;
-- query: update_fifth
UPDATE events SET price = kind * 3.5 WHERE kind < 10;
SELECT sum(price) FROM events;
-- query: update_all
UPDATE events SET price = kind * 1.25;
SELECT sum(price) FROM events;
-- query: update_text
UPDATE events SET state = 'closed' WHERE kind > 40;
SELECT count(*) FROM events WHERE state = 'closed';
-- query: update_from
UPDATE events SET price = amount FROM news WHERE news.id = events.id;
SELECT sum(price) FROM events;
-- query: delete_fifth
BEGIN;
DELETE FROM events WHERE kind < 10;
ROLLBACK;
SELECT count(*) FROM events;
-- query: delete_all
BEGIN;
DELETE FROM events;
ROLLBACK;
SELECT count(*) FROM events;
-- query: load_keyed
CREATE OR REPLACE TABLE keyed (id BIGINT PRIMARY KEY, amount BIGINT CHECK (amount >= 0));
INSERT INTO keyed SELECT id, kind FROM events WHERE id < 2000000 * {SCALE};
SELECT sum(amount) FROM keyed;
-- query: upsert
BEGIN;
INSERT INTO keyed FROM news ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;
ROLLBACK;
SELECT sum(amount) FROM keyed;
-- query: merge
BEGIN;
MERGE INTO keyed USING news USING (id)
WHEN MATCHED AND news.amount < 100 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = news.amount
WHEN NOT MATCHED THEN INSERT;
ROLLBACK;
SELECT sum(amount) FROM keyed;
-- query: update_key
BEGIN;
UPDATE keyed SET id = -1 - id;
ROLLBACK;
SELECT sum(id) FROM keyed;
