-- Tables in the shape of TPC-H's: its columns, sizes, key relations, value ranges and kinds of text, from hash() alone.
-- They are not its data. An order's status and total follow the same distributions, but are not summed from its lines.
-- run.py fills in the row counts, and the two texts that comments and names are cut from.

CREATE TABLE region AS
SELECT range::INTEGER AS r_regionkey,
       CASE range WHEN 0 THEN 'AFRICA' WHEN 1 THEN 'AMERICA' WHEN 2 THEN 'ASIA' WHEN 3 THEN 'EUROPE'
                  ELSE 'MIDDLE EAST' END AS r_name,
       substring({prose}, 1 + range * 90, 70) AS r_comment
FROM range(5);

CREATE TABLE nation AS
SELECT id AS n_nationkey, name AS n_name, region AS n_regionkey, substring({prose}, 1 + id * 17, 70) AS n_comment
FROM (VALUES (0, 'ALGERIA', 0), (1, 'ARGENTINA', 1), (2, 'BRAZIL', 1), (3, 'CANADA', 1), (4, 'EGYPT', 4),
             (5, 'ETHIOPIA', 0), (6, 'FRANCE', 3), (7, 'GERMANY', 3), (8, 'INDIA', 2), (9, 'INDONESIA', 2),
             (10, 'IRAN', 4), (11, 'IRAQ', 4), (12, 'JAPAN', 2), (13, 'JORDAN', 4), (14, 'KENYA', 0),
             (15, 'MOROCCO', 0), (16, 'MOZAMBIQUE', 0), (17, 'PERU', 1), (18, 'CHINA', 2), (19, 'ROMANIA', 3),
             (20, 'SAUDI ARABIA', 4), (21, 'VIETNAM', 2), (22, 'RUSSIA', 3), (23, 'UNITED KINGDOM', 3),
             (24, 'UNITED STATES', 1)) AS nations(id, name, region);

CREATE TABLE supplier AS
SELECT id AS s_suppkey,
       'Supplier#' || substring((1000000000 + id)::VARCHAR, 2) AS s_name,
       substring(b::VARCHAR || a::VARCHAR, 1, 10 + a % 28) AS s_address,
       (b % 25)::INTEGER AS s_nationkey,
       (10 + b % 25) || '-' || (100 + a % 900) || '-' || (100 + a // 900 % 900) || '-' || (1000 + b // 25 % 9000) AS s_phone,
       ((a // 1000000 % 1099999 - 99999)::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS s_acctbal,
       substring({prose}, 1 + b // 1000000 % 400, 12 + a // 7 % 39)
         || CASE WHEN a // 1000000000000 % 2000 = 0 THEN ' Customer sent Complaints '
                 ELSE substring({prose}, 1 + b // 1000000000 % 400, 13 + a // 1000 % 38) END AS s_comment
FROM (SELECT range + 1 AS id, (hash(range, 1) >> 1)::BIGINT AS a, (hash(range, 2) >> 1)::BIGINT AS b
      FROM range({suppliers}));

CREATE TABLE customer AS
SELECT id AS c_custkey,
       'Customer#' || substring((1000000000 + id)::VARCHAR, 2) AS c_name,
       substring(b::VARCHAR || a::VARCHAR, 1, 10 + a % 28) AS c_address,
       (b % 25)::INTEGER AS c_nationkey,
       (10 + b % 25) || '-' || (100 + a % 900) || '-' || (100 + a // 900 % 900) || '-' || (1000 + b // 25 % 9000) AS c_phone,
       ((a // 1000000 % 1099999 - 99999)::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS c_acctbal,
       CASE b // 1000000000000 % 5 WHEN 0 THEN 'AUTOMOBILE' WHEN 1 THEN 'BUILDING' WHEN 2 THEN 'FURNITURE'
                                   WHEN 3 THEN 'HOUSEHOLD' ELSE 'MACHINERY' END AS c_mktsegment,
       substring({prose}, 1 + b // 1000000 % 400, 14 + a // 7 % 45)
         || substring({prose}, 1 + b // 1000000000 % 400, 15 + a // 1000 % 44) AS c_comment
FROM (SELECT range + 1 AS id, (hash(range, 3) >> 1)::BIGINT AS a, (hash(range, 4) >> 1)::BIGINT AS b
      FROM range({customers}));

CREATE TABLE part AS
SELECT id AS p_partkey,
       rtrim(substring({colours}, 1 + a % 92 * 10, 10)) || ' '
         || rtrim(substring({colours}, 1 + a // 100 % 92 * 10, 10)) || ' '
         || rtrim(substring({colours}, 1 + a // 10000 % 92 * 10, 10)) || ' '
         || rtrim(substring({colours}, 1 + a // 1000000 % 92 * 10, 10)) || ' '
         || rtrim(substring({colours}, 1 + a // 100000000 % 92 * 10, 10)) AS p_name,
       'Manufacturer#' || (1 + b % 5) AS p_mfgr,
       'Brand#' || (1 + b % 5) || (1 + b // 5 % 5) AS p_brand,
       rtrim(substring('STANDARDSMALL   MEDIUM  LARGE   ECONOMY PROMO   ', 1 + b // 25 % 6 * 8, 8)) || ' '
         || rtrim(substring('ANODIZED BURNISHEDPLATED   POLISHED BRUSHED  ', 1 + b // 150 % 5 * 9, 9)) || ' '
         || rtrim(substring('TIN   NICKELBRASS STEEL COPPER', 1 + b // 750 % 5 * 6, 6)) AS p_type,
       (1 + b // 3750 % 50)::INTEGER AS p_size,
       rtrim(substring('SM   LG   MED  JUMBOWRAP ', 1 + b // 187500 % 5 * 5, 5)) || ' '
         || rtrim(substring('CASEBOX BAG JAR PKG PACKCAN DRUM', 1 + b // 937500 % 8 * 4, 4)) AS p_container,
       ((90000 + id // 10 % 20001 + 100 * (id % 1000))::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS p_retailprice,
       substring({prose}, 1 + b // 10000000 % 400, 3 + a // 10000000000 % 9)
         || substring({prose}, 1 + b // 10000000000 % 400, 2 + a // 100000000000 % 10) AS p_comment
FROM (SELECT range + 1 AS id, (hash(range, 5) >> 1)::BIGINT AS a, (hash(range, 6) >> 1)::BIGINT AS b
      FROM range({parts}));

-- A part's four suppliers are a quarter of the suppliers apart.
CREATE TABLE partsupp AS
SELECT part AS ps_partkey,
       (part + part // {suppliers} + choice * ({suppliers} // 4)) % {suppliers} + 1 AS ps_suppkey,
       1 + a % 9999 AS ps_availqty,
       ((100 + a // 10000 % 99901)::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS ps_supplycost,
       substring({prose}, 1 + a // 1000000000 % 400, 24 + a // 7 % 76)
         || substring({prose}, 1 + a // 1000000000000 % 400, 25 + a // 1000 % 75) AS ps_comment
FROM (SELECT range // 4 + 1 AS part, range % 4 AS choice, (hash(range, 7) >> 1)::BIGINT AS a FROM range(4 * {parts}));

-- Eight of each 32 keys are used, and a third of the customers have no order. `a` is shared with the order's lines.
CREATE TABLE orders AS
SELECT id // 8 * 32 + id % 8 AS o_orderkey,
       b % ({customers} // 3) * 3 + 1 + a // 100000 % 2 AS o_custkey,
       CASE WHEN a % 2406 < 1171 THEN 'F' WHEN a % 2406 < 1233 THEN 'P' ELSE 'O' END AS o_orderstatus,
       (((1 + a // 2406 % 7) * (90000 + b // 1000 % 7400000))::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS o_totalprice,
       DATE '1992-01-01' + (a % 2406)::INTEGER AS o_orderdate,
       CASE a // 200000 % 5 WHEN 0 THEN '1-URGENT' WHEN 1 THEN '2-HIGH' WHEN 2 THEN '3-MEDIUM'
                            WHEN 3 THEN '4-NOT SPECIFIED' ELSE '5-LOW' END AS o_orderpriority,
       'Clerk#' || substring((1000000001 + b // 10000000000 % {clerks})::VARCHAR, 2) AS o_clerk,
       0 AS o_shippriority,
       substring({prose}, 1 + a // 1000000 % 400, 9 + b // 7 % 31)
         || CASE WHEN a // 1000000000000 % 100 = 0 THEN ' special late requests '
                 ELSE substring({prose}, 1 + a // 1000000000 % 400, 10 + b // 1000 % 30) END AS o_comment
FROM (SELECT range + 1 AS id, (hash(range + 1, 8) >> 1)::BIGINT AS a, (hash(range, 9) >> 1)::BIGINT AS b
      FROM range({orders}));

-- Days count from 1992-01-01, and today is day 1263.
CREATE TABLE lineitem AS
SELECT id // 8 * 32 + id % 8 AS l_orderkey,
       part AS l_partkey,
       (part + part // {suppliers} + c % 4 * ({suppliers} // 4)) % {suppliers} + 1 AS l_suppkey,
       line + 1 AS l_linenumber,
       quantity::DECIMAL(15, 2) AS l_quantity,
       ((quantity * (90000 + part // 10 % 20001 + 100 * (part % 1000)))::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2)
         AS l_extendedprice,
       ((c // 4 % 11)::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS l_discount,
       ((c // 44 % 9)::DECIMAL(12, 0) * 0.01)::DECIMAL(15, 2) AS l_tax,
       CASE WHEN shipped + transit > 1263 THEN 'N' WHEN c // 396 % 2 = 0 THEN 'R' ELSE 'A' END AS l_returnflag,
       CASE WHEN shipped > 1263 THEN 'O' ELSE 'F' END AS l_linestatus,
       DATE '1992-01-01' + shipped::INTEGER AS l_shipdate,
       DATE '1992-01-01' + (ordered + 30 + c // 792 % 61)::INTEGER AS l_commitdate,
       DATE '1992-01-01' + (shipped + transit)::INTEGER AS l_receiptdate,
       CASE c // 48312 % 4 WHEN 0 THEN 'DELIVER IN PERSON' WHEN 1 THEN 'COLLECT COD' WHEN 2 THEN 'NONE'
                           ELSE 'TAKE BACK RETURN' END AS l_shipinstruct,
       CASE c // 193248 % 7 WHEN 0 THEN 'REG AIR' WHEN 1 THEN 'AIR' WHEN 2 THEN 'RAIL' WHEN 3 THEN 'SHIP'
                            WHEN 4 THEN 'TRUCK' WHEN 5 THEN 'MAIL' ELSE 'FOB' END AS l_shipmode,
       substring({prose}, 1 + c // 10000000 % 60, 5 + c // 10000000000 % 17)
         || substring({prose}, 1 + c // 1000000000000 % 60, 5 + c // 1000000000000000 % 18) AS l_comment
FROM (SELECT id, line, c, a % 2406 AS ordered, a % 2406 + 1 + b % 121 AS shipped, 1 + b // 121 % 30 AS transit,
             1 + b // 3630 % 50 AS quantity, 1 + b // 181500 % {parts} AS part
      FROM (SELECT id, line, a, (hash(id * 7 + line, 10) >> 1)::BIGINT AS b, (hash(id * 7 + line, 11) >> 1)::BIGINT AS c
            FROM (SELECT range // 7 + 1 AS id, range % 7 AS line, (hash(range // 7 + 1, 8) >> 1)::BIGINT AS a
                  FROM range(7 * {orders}))
            WHERE line <= a // 2406 % 7));
