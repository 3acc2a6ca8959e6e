# A test bench for buyers: each run draws three suppliers' costs, and how each of them haggles.
# It is made for sweeps. docs/adaptive.md gives the figures to beat.

name: panel
item: Selvedge denim jeans
rounds: 20

buyer:
  name: Northgate Outfitters
  quantity: 100
  reservation_price: 88.00
  hard_cap: 104.00             # the list price, so that only the negotiator decides the result
  approval_threshold: 20,000
  approval_window_hours: 0
  negotiator: adaptive

# `mixed` is one of boulware, linear, tit-for-tat, micro, holder and walker, drawn from the seed.
suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: mixed

  - name: Brightwater Denim
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: mixed

  - name: Cinder Loom Works
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: mixed
