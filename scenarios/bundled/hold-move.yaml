# What does the hold move change? `higgle study hold-move` takes it away from three suppliers that
# like to hold, so that each must concede or walk away.

name: hold-move
item: Selvedge denim jeans
research:
  hold_move: forbidden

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
    negotiator: holder
  - name: Brightwater Denim
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: holder
  - name: Cinder Loom Works
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: holder
