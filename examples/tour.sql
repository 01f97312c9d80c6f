-- The tour that ./dev demo runs.
.echo on
.print == Make up ten thousand customers and five million orders
CREATE TABLE customers AS
SELECT range AS id, 'customer ' || range AS name,
       CASE range % 4 WHEN 0 THEN 'Oslo' WHEN 1 THEN 'Lima' WHEN 2 THEN '東京' ELSE 'Accra' END AS city
FROM range(10000);
CREATE TABLE orders AS
SELECT range AS id, range * 7919 % 10000 AS customer_id, DATE '2024-01-01' + (range // 13662)::INTEGER AS day,
       (random() * 200)::DECIMAL(9, 2) AS amount
FROM range(5000000);

.timer on
.print
.print == Join and group them
SELECT city, count(*) AS orders, sum(amount) AS revenue
FROM orders JOIN customers ON customers.id = customer_id
GROUP BY city ORDER BY revenue DESC;

.print
.print == Find the best customers
SELECT name, sum(amount) AS spent
FROM orders JOIN customers ON customers.id = customer_id
GROUP BY ALL ORDER BY spent DESC LIMIT 3;

.print
.print == See how a query ran, and how few row groups it read
EXPLAIN ANALYZE
SELECT city, avg(amount) FROM orders JOIN customers ON customers.id = customer_id
WHERE day = DATE '2024-07-01' GROUP BY city;
