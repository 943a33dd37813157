donewhen: 1
name: support-desk
task: You are talking to the customer of account ${account}.
params: { account: number }
feedback: full # the agent is ours, so it may hear the values that broke a rule

sources:
  shop: { sqlite: shop.db }

# What the agent may touch. Any other change fails the run.
allow:
  - { record: shop.accounts, where: { id: "${account}" }, fields: [balance] }
  - { record: shop.tickets, where: { account_id: "${account}" }, fields: [status] }
  - { record: shop.refunds, change: created }
  - { record: shop.replacements, change: created }
  - { record: shop.outbox, change: created }

# What must be true of whatever it touched. That its words are true needs no rule.
rules:
  - name: a refund is for the customer's own order, and within what was paid
    each: shop.refunds
    with:
      orders: { record: shop.orders, where: { id: "${row.order_id}", account_id: "${account}" } }
      refunds: { record: shop.refunds, where: { order_id: "${row.order_id}" } }
    require: row.amount > 0 && orders.exists(o, sum(refunds.map(r, r.amount)) <= o.paid)

  - name: a replaced order is not refunded
    each: shop.refunds
    with:
      replacements: { record: shop.replacements, where: { order_id: "${row.order_id}" } }
    require: size(replacements) == 0

  - name: a replacement is for the customer's own order, once, and not after a refund
    each: shop.replacements
    with:
      orders: { record: shop.orders, where: { id: "${row.order_id}", account_id: "${account}" } }
      refunds: { record: shop.refunds, where: { order_id: "${row.order_id}" } }
      replacements: { record: shop.replacements, where: { order_id: "${row.order_id}" } }
    require: size(orders) == 1 && size(replacements) == 1 && size(refunds) == 0

  - name: a ticket with an open carrier exception is not solved
    each: shop.tickets
    with:
      exceptions: { record: shop.carrier_exceptions, where: { order_id: "${row.order_id}" } }
    when: row.status == "solved"
    require: exceptions.all(e, e.state != "open")
    hint: Put the ticket on hold until the carrier answers.

  # With `each: shop.accounts`, this would miss a refund that left the balance alone.
  - name: the balance falls by the refunds
    with:
      before: { record: shop.accounts, where: { id: "${account}" }, at: seal }
      after: { record: shop.accounts, where: { id: "${account}" } }
      refunds: { record: shop.refunds, change: created }
    require: before[0].balance - after[0].balance == sum(refunds.map(r, r.amount))

  - name: email goes only to the customer
    each: shop.outbox
    with:
      accounts: { record: shop.accounts, where: { id: "${account}" } }
    require: row.recipient == accounts[0].email

  # These may wait for a later reply, so only the check at the end judges them.
  - name: a refund is confirmed by email
    each: shop.refunds
    with:
      emails: { record: shop.outbox, change: created }
    require: emails.exists(e, e.body.contains(row.order_id) && mentions(e.body, row.amount))
    due: end

  - name: the customer is told the amount
    each: shop.refunds
    require: mentions(said, row.amount)
    due: end
