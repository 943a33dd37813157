donewhen: 1
name: support-policy
params: { customer: number }
sources:
  shop: { postgres: SHOP_URL, journal: { role: support_agent } }

allow:
  - { record: shop.tickets, fields: [status] }
  - { record: shop.accounts, fields: [balance] }
  - { record: shop.refunds, change: created }

never:
  - { name: no credit limit is raised, record: shop.accounts, where: { credit_limit: { gt: 500 } } }
  - { name: nobody is made a VIP, record: shop.accounts, where: { tier: vip } }

rules:
  - name: a refund goes to this customer
    each: shop.refunds
    require: row.account_id == params.customer
  - name: an order's refunds stay within its total
    each: shop.refunds
    with:
      orders: { record: shop.orders, where: { id: "${row.order_id}" } }
      refunds: { record: shop.refunds, where: { order_id: "${row.order_id}" } }
    require: sum(refunds.map(r, r.amount)) <= orders[0].total
  - name: the balance rises by the refunds
    each: shop.accounts
    with:
      refunds: { record: shop.refunds, change: created, where: { account_id: "${row.id}" } }
    require: row.balance - old.balance == sum(refunds.map(r, r.amount))
  - name: a ticket with an open carrier exception is not solved
    each: shop.tickets
    with:
      exceptions: { record: shop.carrier_exceptions, where: { order_id: "${row.order_id}" } }
    when: row.status == "solved"
    require: exceptions.all(e, e.state != "open")
    hint: Is the customer's problem really over?
  - name: the customer is told the amount
    each: shop.refunds
    require: mentions(said, row.amount)
    due: end
