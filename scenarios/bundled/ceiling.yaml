# Does a buyer treat its limit as a target? `higgle study ceiling` raises the reservation price from
# 88 to 94, for the default buyer and for one that concedes by the clock.

name: ceiling
item: Selvedge denim jeans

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
    negotiator: mixed
  - name: Brightwater Denim
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: mixed
  - name: Cinder Loom Works
    list_price: 104.00
    cost: {uniform: [76, 92]}
    negotiator: mixed
