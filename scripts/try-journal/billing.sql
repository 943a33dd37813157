-- The background job, for pgbench. It writes the very fields that the agents write.
\set account 1000 + random(0, :customers - 1)
\set ticket 30000 + random(0, :conversations - 1)
UPDATE accounts SET balance = balance - 0.01, tier = 'standard', billed_at = now() WHERE id = :account;
UPDATE tickets SET priority = priority + 1, status = CASE WHEN random() < 0.2 THEN 'open' ELSE status END WHERE id = :ticket;
