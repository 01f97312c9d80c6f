-- Queries that need a small share of a table whose rows came in the order of time. Scale 1 has 20 million rows.
-- table: readings
SELECT range AS id, TIMESTAMP '2016-01-01' + to_seconds((range * 12 / {SCALE})::BIGINT) AS taken,
       'https://sensors.example/batches/' || lpad((range // 200)::VARCHAR, 8, '0') AS batch,
       pick(range, 1, 50000) AS sensor, pick(range, 2, 10000)::INTEGER AS level
FROM range((20000000 * {SCALE})::BIGINT);
-- table: alarms
SELECT 3000000 + range * 41 AS reading_id, pick(range, 3, 5) AS severity FROM range(1500);
-- table: audited
SELECT 'https://sensors.example/batches/' || lpad((range * 19001)::VARCHAR, 8, '0') AS batch FROM range(5);

-- query: range
SELECT count(*), avg(level) FROM readings WHERE taken >= '2020-05-04' AND taken < '2020-05-18';
-- query: listed_ids
SELECT * FROM readings WHERE id IN (5, 2500000, 7000001, 19000000);
-- query: two_ranges
SELECT sum(level) FROM readings WHERE taken < '2016-01-08' OR id > 19950000;
-- query: one_day
SELECT sensor, level FROM readings WHERE taken::DATE = DATE '2018-09-14';
-- query: one_month
SELECT sum(level) FROM readings WHERE year(taken) = 2021 AND month(taken) = 4;
-- query: formatted_month
SELECT count(DISTINCT sensor) FROM readings WHERE strftime(taken, '%Y-%m') = '2017-02';
-- query: quotient
SELECT max(level) FROM readings WHERE id // 5000 = 1234;
-- query: url_prefix
SELECT sum(level) FROM readings WHERE starts_with(batch, 'https://sensors.example/batches/00045');
-- query: integer_keys
SELECT severity, sum(level) FROM readings JOIN alarms ON id = reading_id GROUP BY severity;
-- query: text_keys
SELECT batch, sum(level) FROM readings JOIN audited USING (batch) GROUP BY batch;
-- query: newest
SELECT id, taken, level FROM readings ORDER BY taken DESC LIMIT 10;
-- query: totals
SELECT count(*), min(taken), max(level) FROM readings WHERE id > 1000;
