# A buyer with a bug: trust starts at 0.9, each hold costs 0.05, and it leaves at 0.2. Cinder Loom
# Works comes down to its cost in a few rounds, and then honestly holds.
# `higgle study trust-bug` runs this with the bug and without.

name: trust-bug
item: Selvedge denim jeans
research:
  hold_trust_cost: 0.05

buyer:
  name: Northgate Outfitters
  quantity: 100
  target_price: 70.00
  reservation_price: 88.00
  hard_cap: 94.00
  approval_threshold: 20,000
  approval_window_hours: 0

suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: boulware
  - name: Brightwater Denim
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: linear
  - name: Cinder Loom Works
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: {kind: micro, step: 0.07}
