# A short purchase of about 24,000, which the rail pays in three parts.
item: Jeans
rounds: 2
buyer:
  name: Corner Shop
  quantity: 300
  target_price: 80
  reservation_price: 88
  hard_cap: 90
  negotiator: linear
  terms: {payment_terms: prepaid}
suppliers:
  - {name: Alder Mills, list_price: 100, cost: 76, negotiator: linear, terms: {payment_terms: prepaid}}
  - {name: Brightwater, list_price: 100, cost: 86, negotiator: linear, terms: {payment_terms: prepaid}}
