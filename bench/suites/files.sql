-- Reading and writing files. Scale 1 has 2 million trips.
-- table: trips
SELECT i AS id,
       TIMESTAMP '2024-01-01' + to_seconds(i * 7 + pick(i, 1, 600)) AS started,
       pick(i, 2, 260) AS zone,
       ['card', 'cash', 'voucher', 'app'][1 + pick(i, 3, 4)] AS payment,
       (pick(i, 4, 9000) / 100)::DOUBLE AS fare,
       CASE WHEN unit(i, 5) < 0.3 THEN pick(i, 6, 1500) END AS tip_cents,
       'driver ' || pick(i, 7, 50000) || CASE WHEN unit(i, 8) < 0.1 THEN ', "late"' ELSE '' END AS note
FROM range((2000000 * {SCALE})::BIGINT) t(i);

-- file: trips.csv
COPY trips TO '{DATA}/trips.csv';
-- file: trips.csv.gz
COPY trips TO '{DATA}/trips.csv.gz';
-- file: trips.json
COPY trips TO '{DATA}/trips.json';
-- file: trips.parquet
COPY trips TO '{DATA}/trips.parquet';
-- file: zones
COPY trips TO '{DATA}/zones' (FORMAT parquet, PARTITION_BY zone);
-- file: shards
COPY (SELECT *, id // 50 AS shard FROM trips WHERE id < 500000 * {SCALE}) TO '{DATA}/shards' (PARTITION_BY shard);

-- query: read_csv
SELECT payment, count(*), sum(tip_cents), max(started) FROM '{DATA}/trips.csv' GROUP BY payment;
-- query: read_gzip
SELECT payment, count(*), sum(tip_cents), max(started) FROM '{DATA}/trips.csv.gz' GROUP BY payment;
-- query: read_json
SELECT payment, count(*), sum(tip_cents), max(note) FROM '{DATA}/trips.json' GROUP BY payment;
-- query: read_parquet
SELECT payment, count(*), sum(tip_cents), max(started) FROM '{DATA}/trips.parquet' GROUP BY payment;
-- query: read_partitions
SELECT zone, max(fare) FROM '{DATA}/zones/*/*.parquet' GROUP BY zone;
-- query: read_one_partition
SELECT count(*), max(fare) FROM '{DATA}/zones/*/*.parquet' WHERE zone = 77;
-- query: read_small_files
SELECT payment, count(*), max(shard) FROM '{DATA}/shards/*/*.csv' GROUP BY payment;
-- query: load_csv
CREATE OR REPLACE TABLE loaded AS FROM trips LIMIT 0;
COPY loaded FROM '{DATA}/trips.csv';
-- query: write_csv
COPY trips TO '{OUT}/trips.csv';
-- check: write_csv
SELECT count(*), sum(id * zone), sum(tip_cents), max(note) FROM '{OUT}/trips.csv';
-- query: write_gzip
COPY trips TO '{OUT}/trips.csv.gz';
-- check: write_gzip
SELECT count(*), sum(id * zone), sum(tip_cents), max(note) FROM '{OUT}/trips.csv.gz';
-- query: write_json
COPY trips TO '{OUT}/trips.json';
-- check: write_json
SELECT count(*), sum(id * zone), sum(tip_cents), max(note) FROM '{OUT}/trips.json';
-- query: write_parquet
COPY trips TO '{OUT}/trips.parquet';
-- check: write_parquet
SELECT count(*), sum(id * zone), sum(tip_cents), max(note) FROM '{OUT}/trips.parquet';
-- query: write_partitions
COPY trips TO '{OUT}/zones' (FORMAT parquet, PARTITION_BY zone, OVERWRITE);
-- check: write_partitions
SELECT count(*), sum(id * zone), sum(tip_cents), max(note) FROM '{OUT}/zones/*/*.parquet';
