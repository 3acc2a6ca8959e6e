# Several items, and limits of its own.
name: Brightwater Denim
items:
  - item: Selvedge denim jeans
    list_price: 101.00
    cost: {uniform: [76, 84]}
    stock: 5,000
  - item: Denim jacket
    list_price: 140.00
    cost: 96.50
    shipping: 25.00
    delivery_days: 21
limits:
  open_sessions: 500
