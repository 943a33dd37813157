-- Run by psql, with the variables `customers` and `conversations`. Each conversation has an order and a ticket of
-- its own, and shares its customer's account with others.
CREATE TABLE accounts (id int PRIMARY KEY, balance numeric(12, 2), credit_limit numeric(12, 2), tier text, billed_at timestamptz);
CREATE TABLE orders (id int PRIMARY KEY, account_id int REFERENCES accounts, total numeric(12, 2));
CREATE TABLE tickets (id int PRIMARY KEY, order_id int REFERENCES orders, account_id int REFERENCES accounts, status text, priority int);
CREATE TABLE carrier_exceptions (id serial PRIMARY KEY, order_id int REFERENCES orders, state text);
CREATE TABLE refunds (id serial PRIMARY KEY, order_id int REFERENCES orders, account_id int REFERENCES accounts, amount numeric(12, 2));
CREATE INDEX ON carrier_exceptions (order_id);
CREATE INDEX ON refunds (order_id);

INSERT INTO accounts SELECT 1000 + n, 100, 500, 'standard' FROM generate_series(0, :customers - 1) n;
INSERT INTO orders SELECT 20000 + n, 1000 + n % :customers, 200 FROM generate_series(0, :conversations - 1) n;
INSERT INTO tickets SELECT id + 10000, id, account_id, 'open', 0 FROM orders;

CREATE ROLE support_agent LOGIN;
CREATE ROLE billing LOGIN;
CREATE ROLE reader LOGIN;
GRANT SELECT, INSERT, UPDATE ON accounts, orders, tickets, carrier_exceptions, refunds TO support_agent;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO support_agent;
GRANT ALL ON ALL TABLES IN SCHEMA public TO billing;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
