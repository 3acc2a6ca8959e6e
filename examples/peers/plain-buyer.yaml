# Buys from a2a_seller.py, which speaks only words.
item: Selvedge denim jeans
buyer:
  name: Northgate Outfitters
  quantity: 100
  reservation_price: 88.00
  hard_cap: 90.00
  approval_threshold: 10,000
suppliers:
  urls:
    - {url: "http://127.0.0.1:8720", payee: acct_PlainDenim}
