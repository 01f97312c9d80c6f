-- Tiercel's own queries over tables.sql. Each has the joins, groupings and selectivities of the TPC-H query with its
-- number, and an order that leaves no ties.

-- 1: totals by flag and status
SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
       sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
FROM lineitem WHERE l_shipdate < DATE '1998-09-10' GROUP BY 1, 2 ORDER BY 1, 2;

-- 2: the cheapest source of some parts in a region
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM part JOIN partsupp ON ps_partkey = p_partkey JOIN supplier ON s_suppkey = ps_suppkey
     JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE p_size = 22 AND p_type LIKE '%STEEL' AND r_name = 'ASIA'
  AND ps_supplycost = (SELECT min(offer.ps_supplycost)
                       FROM partsupp offer JOIN supplier seller ON seller.s_suppkey = offer.ps_suppkey
                            JOIN nation land ON land.n_nationkey = seller.s_nationkey
                            JOIN region area ON area.r_regionkey = land.n_regionkey
                       WHERE offer.ps_partkey = p_partkey AND area.r_name = 'ASIA')
ORDER BY 1 DESC, 3, 2, 4 LIMIT 100;

-- 3: the largest orders that had not shipped by a day
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS income, o_orderdate, o_shippriority
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE c_mktsegment = 'MACHINERY' AND o_orderdate < DATE '1995-03-20' AND l_shipdate > DATE '1995-03-20'
GROUP BY 1, 3, 4 ORDER BY income DESC, 3, 1 LIMIT 10;

-- 4: orders with a late line, by priority
SELECT o_orderpriority, count(*) FROM orders
WHERE o_orderdate BETWEEN DATE '1994-04-01' AND DATE '1994-06-30'
  AND EXISTS (SELECT 1 FROM lineitem WHERE l_orderkey = o_orderkey AND l_receiptdate > l_commitdate)
GROUP BY 1 ORDER BY 1;

-- 5: trade within each nation of a region
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS income
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
     JOIN supplier ON s_suppkey = l_suppkey AND s_nationkey = c_nationkey
     JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE r_name = 'EUROPE' AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1995-12-31'
GROUP BY 1 ORDER BY income DESC, 1;

-- 6: what some discounts cost in a year
SELECT sum(l_extendedprice * l_discount) FROM lineitem
WHERE l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1995-12-31' AND l_discount BETWEEN 0.03 AND 0.05 AND l_quantity < 25;

-- 7: trade between two nations
SELECT origin.n_name, destination.n_name, date_part('year', l_shipdate), sum(l_extendedprice * (1 - l_discount))
FROM lineitem JOIN supplier ON s_suppkey = l_suppkey JOIN orders ON o_orderkey = l_orderkey
     JOIN customer ON c_custkey = o_custkey JOIN nation origin ON origin.n_nationkey = s_nationkey
     JOIN nation destination ON destination.n_nationkey = c_nationkey
WHERE (origin.n_name = 'JAPAN' AND destination.n_name = 'PERU' OR origin.n_name = 'PERU' AND destination.n_name = 'JAPAN')
  AND l_shipdate BETWEEN DATE '1994-01-01' AND DATE '1995-12-31'
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- 8: one nation's share of a region's market
SELECT date_part('year', o_orderdate),
       sum(CASE WHEN origin.n_name = 'KENYA' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
         / sum(l_extendedprice * (1 - l_discount))
FROM part JOIN lineitem ON l_partkey = p_partkey JOIN supplier ON s_suppkey = l_suppkey
     JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
     JOIN nation destination ON destination.n_nationkey = c_nationkey JOIN region ON r_regionkey = destination.n_regionkey
     JOIN nation origin ON origin.n_nationkey = s_nationkey
WHERE r_name = 'AFRICA' AND p_type = 'SMALL PLATED TIN' AND o_orderdate BETWEEN DATE '1994-01-01' AND DATE '1995-12-31'
GROUP BY 1 ORDER BY 1;

-- 9: profit on the parts of one colour
SELECT n_name, date_part('year', o_orderdate), sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity)
FROM part JOIN lineitem ON l_partkey = p_partkey JOIN partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey
     JOIN supplier ON s_suppkey = l_suppkey JOIN orders ON o_orderkey = l_orderkey JOIN nation ON n_nationkey = s_nationkey
WHERE p_name LIKE '%amber%' GROUP BY 1, 2 ORDER BY 1, 2 DESC;

-- 10: the customers who returned most
SELECT c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) AS lost, c_acctbal, n_name, c_address, c_phone, c_comment
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
     JOIN nation ON n_nationkey = c_nationkey
WHERE l_returnflag = 'R' AND o_orderdate BETWEEN DATE '1994-01-01' AND DATE '1994-03-31'
GROUP BY 1, 2, 4, 5, 6, 7, 8 ORDER BY lost DESC, 1 LIMIT 20;

-- 11: the parts that make up most of a nation's stock
SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS worth
FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'CANADA' GROUP BY 1
HAVING sum(ps_supplycost * ps_availqty) > (
  SELECT sum(ps_supplycost * ps_availqty) / {suppliers}
  FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey WHERE n_name = 'CANADA')
ORDER BY worth DESC, 1;

-- 12: late arrivals of urgent and other orders
SELECT l_shipmode, sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END),
       sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 0 ELSE 1 END)
FROM lineitem JOIN orders ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('RAIL', 'TRUCK') AND l_shipdate < l_commitdate AND l_commitdate < l_receiptdate
  AND l_receiptdate BETWEEN DATE '1996-01-01' AND DATE '1996-12-31'
GROUP BY 1 ORDER BY 1;

-- 13: customers by their number of ordinary orders
SELECT placed, count(*)
FROM (SELECT count(o_orderkey) AS placed
      FROM customer LEFT JOIN orders ON o_custkey = c_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY c_custkey)
GROUP BY 1 ORDER BY 2 DESC, 1 DESC;

-- 14: the share of promotions in a month
SELECT 100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
         / sum(l_extendedprice * (1 - l_discount))
FROM lineitem JOIN part ON p_partkey = l_partkey WHERE l_shipdate BETWEEN DATE '1996-04-01' AND DATE '1996-04-30';

-- 15: the best supplier of a quarter
WITH sales AS (SELECT l_suppkey, sum(l_extendedprice * (1 - l_discount)) AS income FROM lineitem
               WHERE l_shipdate BETWEEN DATE '1995-04-01' AND DATE '1995-06-30' GROUP BY 1)
SELECT s_suppkey, s_name, s_address, s_phone, income FROM supplier JOIN sales ON l_suppkey = s_suppkey
WHERE income = (SELECT max(income) FROM sales) ORDER BY 1;

-- 16: how many suppliers without complaints offer each kind of part
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS sources FROM partsupp JOIN part ON p_partkey = ps_partkey
WHERE p_brand <> 'Brand#31' AND p_type NOT LIKE 'LARGE BRUSHED%' AND p_size IN (2, 7, 11, 20, 28, 33, 41, 50)
  AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY 1, 2, 3 ORDER BY sources DESC, 1, 2, 3;

-- 17: income from unusually small lines
SELECT sum(l_extendedprice) / 7 FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE p_brand = 'Brand#42' AND p_container = 'LG JAR'
  AND l_quantity < (SELECT 0.2 * avg(usual.l_quantity) FROM lineitem usual WHERE usual.l_partkey = p_partkey);

-- 18: very large orders
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 301)
GROUP BY 1, 2, 3, 4, 5 ORDER BY 5 DESC, 4, 3 LIMIT 100;

-- 19: three kinds of parts that were flown and handed over
SELECT sum(l_extendedprice * (1 - l_discount)) FROM lineitem, part
WHERE p_partkey = l_partkey AND l_shipmode = 'AIR' AND l_shipinstruct = 'DELIVER IN PERSON' AND p_brand = 'Brand#15'
        AND p_container IN ('SM BAG', 'SM JAR', 'SM CAN', 'SM DRUM') AND l_quantity BETWEEN 3 AND 13 AND p_size BETWEEN 1 AND 5
   OR p_partkey = l_partkey AND l_shipmode = 'AIR' AND l_shipinstruct = 'DELIVER IN PERSON' AND p_brand = 'Brand#24'
        AND p_container IN ('MED CASE', 'MED JAR', 'MED CAN', 'MED DRUM') AND l_quantity BETWEEN 12 AND 22 AND p_size BETWEEN 1 AND 10
   OR p_partkey = l_partkey AND l_shipmode = 'AIR' AND l_shipinstruct = 'DELIVER IN PERSON' AND p_brand = 'Brand#51'
        AND p_container IN ('LG BAG', 'LG JAR', 'LG CAN', 'LG DRUM') AND l_quantity BETWEEN 24 AND 34 AND p_size BETWEEN 1 AND 15;

-- 20: suppliers with too much of some parts
SELECT s_name, s_address FROM supplier JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'INDIA' AND s_suppkey IN (
  SELECT ps_suppkey FROM partsupp
  WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'copper%')
    AND ps_availqty > (SELECT 0.5 * sum(l_quantity) FROM lineitem
                       WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
                         AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1995-12-31'))
ORDER BY 1;

-- 21: suppliers who alone held up an order that others shared
SELECT s_name, count(*) AS delays
FROM supplier JOIN nation ON n_nationkey = s_nationkey JOIN lineitem late ON late.l_suppkey = s_suppkey
     JOIN orders ON o_orderkey = late.l_orderkey
WHERE n_name = 'ROMANIA' AND o_orderstatus = 'F' AND late.l_receiptdate > late.l_commitdate
  AND EXISTS (SELECT 1 FROM lineitem other WHERE other.l_orderkey = late.l_orderkey AND other.l_suppkey <> late.l_suppkey)
  AND NOT EXISTS (SELECT 1 FROM lineitem other WHERE other.l_orderkey = late.l_orderkey
                    AND other.l_suppkey <> late.l_suppkey AND other.l_receiptdate > other.l_commitdate)
GROUP BY 1 ORDER BY delays DESC, 1 LIMIT 100;

-- 22: wealthy customers who have never ordered, by dialling code
SELECT substring(c_phone, 1, 2), count(*), sum(c_acctbal) FROM customer
WHERE substring(c_phone, 1, 2) IN ('11', '14', '19', '22', '25', '28', '33')
  AND c_acctbal > (SELECT avg(c_acctbal) FROM customer
                   WHERE c_acctbal > 0 AND substring(c_phone, 1, 2) IN ('11', '14', '19', '22', '25', '28', '33'))
  AND NOT EXISTS (SELECT 1 FROM orders WHERE o_custkey = c_custkey)
GROUP BY 1 ORDER BY 1;
