# One carrier answers through its quote desk, so the purchase waits for its sales owner.
name: quote-desk
item: 40HC, Shanghai to Rotterdam
rounds: 4
buyer:
  name: Northgate Outfitters
  quantity: 3
  target_price: 2600
  reservation_price: 2900
  hard_cap: 2950
  approval_threshold: 10000
suppliers:
  - name: Meridian Container Line
    list_price: 3050
    cost: 2000
    negotiator: desk
  - name: Halyard Freight
    list_price: 3100
    cost: 2800
    negotiator: linear
