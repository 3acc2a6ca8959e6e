# Three mills bid for one order against a falling clock. `higgle study reverse-auction` compares
# that with sealed bids and with haggling. Theory puts both auctions' mean price at 84.00.

name: reverse-auction
item: Selvedge denim jeans
mechanism: reverse-auction

buyer:
  name: Northgate Outfitters
  quantity: 100
  target_price: 70.00
  reservation_price: 104.00    # the list price, so no ceiling binds
  hard_cap: 104.00
  approval_threshold: 20,000
  approval_window_hours: 0

# `negotiator` is for haggling. In an auction, each bids as theory says it should.
suppliers:
  - {name: Alder Mills, list_price: 104.00, cost: {uniform: [76, 92]}, negotiator: mixed}
  - {name: Brightwater Denim, list_price: 104.00, cost: {uniform: [76, 92]}, negotiator: mixed}
  - {name: Cinder Loom Works, list_price: 104.00, cost: {uniform: [76, 92]}, negotiator: mixed}
