# Suppliers from a spreadsheet. The companies and prices are invented.

name: gloves-from-a-price-list
item: Nitrile gloves, box of 100

buyer:
  name: Harbour Road Clinic
  quantity: 400
  target_price: 6.50
  reservation_price: 8.40
  hard_cap: 8.75
  approval_threshold: 5,000
  approval_window_hours: 0     # judges each purchase alone, so that repeats never add up

suppliers:
  from: price-list.csv         # CSV or xlsx, relative to this file
  columns: {name: Supplier, item: Item, price: Unit price, cost: Cost}
