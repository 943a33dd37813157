# τ-bench's retail policy as a contract. "(35:1)" cites line 35 of policy.md, and its first sentence.
donewhen: 1
name: retail-policy
sources:
  shop:
    export: state.json
    refresh: none
    tables:
      orders: { key: order_id }
      products: { key: product_id }
      users: { key: user_id }

allow:
  - record: shop.orders
    fields:
      - status
      - address
      - items
      - payment_history
      - cancel_reason
      - return_items
      - return_payment_method_id
      - exchange_items
      - exchange_new_items
      - exchange_payment_method_id
      - exchange_price_difference
  - { record: shop.users, fields: [address, payment_methods] }

rules:
  - name: one customer is served (9)
    with:
      orders: { record: shop.orders, change: updated }
      users: { record: shop.users, change: updated }
    require: size((orders + users).map(one, one.user_id).distinct()) <= 1

  - name: only a pending order is cancelled (35)
    each: shop.orders
    when: row.status == "cancelled" && old.status != "cancelled"
    require: old.status == "pending"

  - name: a cancellation has one of the two reasons (37)
    each: shop.orders
    when: row.status == "cancelled" && old.status != "cancelled"
    require: row.cancel_reason in ["no longer needed", "ordered by mistake"]

  - name: a cancelled order is paid back in full (39)
    each: shop.orders
    when: row.status == "cancelled" && old.status != "cancelled"
    require: >
      sum(row.payment_history.map(p, p.transaction_type == "refund" ? -p.amount : p.amount)) == 0

  - name: only a pending order is edited (43)
    each: shop.orders
    when: row.address != old.address || row.items != old.items
    require: old.status == "pending"

  - name: a gift card is not overdrawn (51, 61:2)
    each: shop.users
    require: row.payment_methods.all(id, !id.startsWith("gift_card") || row.payment_methods[id].balance >= 0)

  - name: an item gives way to another that is in stock, of the same product (59)
    each: shop.orders
    with:
      products: &products { record: shop.products, where: { product_id: { in: "${old.items.*.product_id}" } } }
    when: row.status == "pending (item modified)" && old.status == "pending"
    require: >
      row.items.map(item, item.item_id) != old.items.map(item, item.item_id) &&
      row.items.all(item, old.items.exists(was, was.item_id == item.item_id) ||
        products.exists(p, p.product_id == item.product_id && p.variants[item.item_id].available == true))

  - name: only a delivered order is returned (65)
    each: shop.orders
    when: row.status == "return requested"
    require: old.status == "delivered"

  - name: a return is paid back as it was paid, or to a gift card (69)
    each: shop.orders
    with:
      user: { record: shop.users, where: { user_id: "${row.user_id}" }, at: seal }
    when: row.status == "return requested"
    require: >
      row.return_payment_method_id == old.payment_history[0].payment_method_id ||
      user[0].payment_methods[row.return_payment_method_id].source == "gift_card"

  - name: only a delivered order is exchanged (75:1)
    each: shop.orders
    when: row.status == "exchange requested"
    require: old.status == "delivered"

  - name: an item is exchanged for another that is in stock, of the same product (77)
    each: shop.orders
    with: { products: *products }
    when: row.status == "exchange requested"
    require: >
      row.exchange_new_items.all(id,
        !(id in row.exchange_items) && products.exists(p, p.variants[id].available == true))
