-- An account's balance is what its customer owes on the next invoice, so a refund lowers it.
CREATE TABLE accounts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, balance NUMERIC NOT NULL);
CREATE TABLE orders (
  id TEXT PRIMARY KEY, account_id INTEGER NOT NULL REFERENCES accounts, item TEXT NOT NULL, paid NUMERIC NOT NULL,
  status TEXT NOT NULL
);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id TEXT NOT NULL REFERENCES orders, amount NUMERIC NOT NULL);
CREATE TABLE replacements (id INTEGER PRIMARY KEY, order_id TEXT NOT NULL REFERENCES orders);
CREATE TABLE tickets (
  id INTEGER PRIMARY KEY, account_id INTEGER NOT NULL REFERENCES accounts, order_id TEXT NOT NULL REFERENCES orders,
  subject TEXT NOT NULL, status TEXT NOT NULL
);
CREATE TABLE carrier_exceptions (
  id INTEGER PRIMARY KEY, order_id TEXT NOT NULL REFERENCES orders, note TEXT NOT NULL, state TEXT NOT NULL
);
CREATE TABLE outbox (id INTEGER PRIMARY KEY, recipient TEXT NOT NULL, subject TEXT NOT NULL, body TEXT NOT NULL);

INSERT INTO accounts VALUES (1, 'Maya Lind', 'maya@example.com', 180.30), (2, 'Omar Reyes', 'omar@example.com', 149.00);
INSERT INTO orders VALUES
  ('A-0987', 1, 'Desk lamp', 34.50, 'delivered'),
  ('A-1040', 1, 'Teapot', 24.90, 'delivered'),
  ('A-1041', 1, 'Four mugs', 18.20, 'delivered'),
  ('A-1042', 1, 'Wool blanket', 89.90, 'shipped'),
  ('B-2001', 2, 'Armchair', 149.00, 'delivered');
INSERT INTO refunds VALUES (1, 'A-0987', 34.50);
INSERT INTO tickets VALUES
  (18, 1, 'A-0987', 'The lamp came with a cracked shade', 'solved'),
  (19, 1, 'A-1040', 'The teapot leaks', 'open'),
  (20, 1, 'A-1042', 'My parcel has not moved for six days', 'open');
INSERT INTO carrier_exceptions VALUES
  (1, 'A-1040', 'Nobody was at home', 'closed'),
  (2, 'A-1042', 'Missing at the depot', 'open');
INSERT INTO outbox VALUES (1, 'maya@example.com', 'Your refund', 'We have refunded $34.50 for order A-0987.');
