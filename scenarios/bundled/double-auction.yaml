# One buyer and one supplier each name a sealed price, and trade half way between if they cross.
# Chatterjee and Samuelson (1983) give a deal 9/32 of the time, and 84.4% of the possible gains.

name: double-auction
item: Selvedge denim jeans
mechanism: double-auction

buyer:
  name: Northgate Outfitters
  quantity: 1
  target_price: 100.00
  reservation_price: {uniform: [100, 200]}
  hard_cap: 200.00
  approval_threshold: 20,000
  approval_window_hours: 0

suppliers:
  - {name: Alder Mills, list_price: 200.00, cost: {uniform: [100, 200]}}
