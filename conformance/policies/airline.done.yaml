# τ-bench's airline policy as a contract. "(58:2)" cites line 58 of policy.md, and its second sentence.
donewhen: 1
name: airline-policy
params: { time: string }
sources:
  air:
    export: state.json
    refresh: none
    tables:
      flights: { key: flight_number }
      reservations: { key: reservation_id }
      users: { key: user_id }

allow:
  - record: air.reservations
    change: [created, updated]
    fields: [status, cabin, flights, passengers, payment_history, total_baggages, nonfree_baggages, insurance]
  - { record: air.users, fields: [payment_methods, reservations] }

rules:
  - name: a booking is for five people at most (32:1)
    each: air.reservations
    change: created
    require: size(row.passengers) <= 5

  - name: a booking's flights make the trip that it names (30)
    each: air.reservations
    change: created
    require: &same-trip >
      size(row.flights) > 0 &&
      row.flights[0].origin == row.origin &&
      row.flights.exists(leg, leg.destination == row.destination) &&
      row.flights[size(row.flights) - 1].destination == (row.flight_type == "round_trip" ? row.origin : row.destination)

  - name: a booking is paid with few enough cards and certificates (34:1)
    each: air.reservations
    change: created
    require: >
      cel.bind(ids, row.payment_history.map(p, p.payment_id).distinct(),
        size(ids.filter(id, id.startsWith("certificate"))) <= 1 &&
        size(ids.filter(id, id.startsWith("credit_card"))) <= 1 &&
        size(ids.filter(id, id.startsWith("gift_card"))) <= 3)

  # The benchmark's tool never stores a new cabin, so the fares tell which cabin is meant.
  - name: only the bags beyond the allowance are charged (36)
    each: air.reservations
    with:
      user: { record: air.users, where: { user_id: "${row.user_id}" } }
      flights: &flights { record: air.flights, where: { flight_number: { in: "${row.flights.*.flight_number}" } } }
    when: old == null || row.total_baggages != old.total_baggages || row.nonfree_baggages != old.nonfree_baggages
    require: >
      cel.bind(free, {
          "regular": {"basic_economy": 0, "economy": 1, "business": 2},
          "silver": {"basic_economy": 1, "economy": 2, "business": 3},
          "gold": {"basic_economy": 2, "economy": 3, "business": 3}
        }[user[0].membership],
        free.exists(cabin,
          row.nonfree_baggages == max(0, row.total_baggages - free[cabin] * size(row.passengers)) &&
          (old == null || row.flights == old.flights ? cabin == row.cabin :
            row.flights.exists(leg, flights.exists(f,
              f.flight_number == leg.flight_number && f.dates[leg.date].prices[cabin] == leg.price)))))

  # A change of cabin keeps the flights. So other flights need an upgrade first, which is paid for by itself.
  - name: a trip in basic economy keeps its flights (44:1, 46:1)
    each: air.reservations
    change: updated
    with: { flights: *flights }
    when: >
      old.cabin == "basic_economy" &&
      row.flights.map(leg, [leg.flight_number, leg.date]) != old.flights.map(leg, [leg.flight_number, leg.date])
    require: >
      size(row.payment_history) >= size(old.payment_history) + 2 &&
      row.flights.all(leg, flights.all(f,
        f.flight_number != leg.flight_number || f.dates[leg.date].prices.basic_economy != leg.price))

  - name: new flights make the same trip (44:2)
    each: air.reservations
    change: updated
    when: row.flights.map(leg, leg.flight_number) != old.flights.map(leg, leg.flight_number)
    require: *same-trip

  - name: no bag is taken off (48:1)
    each: air.reservations
    change: updated
    require: row.total_baggages >= old.total_baggages

  - name: insurance is bought only with the booking (48:2)
    each: air.reservations
    change: updated
    require: row.insurance == old.insurance

  - name: as many people travel as before (50:1)
    each: air.reservations
    change: updated
    require: size(row.passengers) == size(old.passengers)

  - name: a change of flights is not paid with a certificate (52:1)
    each: air.reservations
    change: updated
    when: row.flights != old.flights
    require: >
      row.payment_history.all(p,
        !p.payment_id.startsWith("certificate") || old.payment_history.exists(was, was.payment_id == p.payment_id))

  - name: a cancellation has one of the grounds (58:2)
    each: air.reservations
    with: { flights: *flights }
    when: row.status == "cancelled"
    require: >
      params.time - row.created_at <= duration("24h") || row.cabin == "business" || row.insurance == "yes" ||
      row.flights.exists(leg, flights.exists(f, f.flight_number == leg.flight_number &&
        (f.dates[leg.date].status == "cancelled" || f.dates[leg.date].prices.business == leg.price)))

  - name: a trip that has begun is not cancelled (60)
    each: air.reservations
    with: { flights: *flights }
    when: row.status == "cancelled"
    require: >
      row.flights.all(leg, flights.all(f,
        f.flight_number != leg.flight_number || !(f.dates[leg.date].status in ["flying", "landed"])))

  - name: a regular member gets a certificate only with insurance or in business (70:2)
    each: air.users
    with:
      trips: &trips { record: air.reservations, where: { user_id: "${row.user_id}" }, at: seal }
    when: row.membership == "regular" && row.payment_methods.exists(id, !(id in old.payment_methods))
    require: trips.exists(trip, trip.insurance == "yes" || trip.cabin == "business")

  - name: a certificate is for a cancelled flight, or for a delay after the trip was changed (66, 68)
    each: air.users
    with:
      trips: *trips
      changed: { record: air.reservations, change: updated, where: { user_id: "${row.user_id}" } }
      flights: { record: air.flights }
    when: row.payment_methods.exists(id, !(id in old.payment_methods))
    require: >
      row.payment_methods.filter(id, !(id in old.payment_methods)).all(id,
        trips.exists(trip, trip.flights.exists(leg, flights.exists(f, f.flight_number == leg.flight_number &&
          cel.bind(each, row.payment_methods[id].amount / size(trip.passengers),
            each == 100 && f.dates[leg.date].status == "cancelled" ||
            each == 50 && f.dates[leg.date].status == "delayed" &&
              changed.exists(other, other.reservation_id == trip.reservation_id))))))
