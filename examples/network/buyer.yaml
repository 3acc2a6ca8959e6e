# The demo's buyer. It knows a directory, and nothing of any supplier.
name: denim-restock
item: Selvedge denim jeans
buyer:
  name: Northgate Outfitters
  quantity: 100
  target_price: 70.00
  reservation_price: 88.00
  budget: 9,000
  hard_cap: 90.00
  approval_threshold: 10,000
  approval_window_hours: 0
suppliers:
  directory: http://127.0.0.1:8700
