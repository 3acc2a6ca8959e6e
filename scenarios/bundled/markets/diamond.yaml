# Diamond, 1971: a buyer learns a price only by asking, and each seller after the first costs a little.
# Run it with `higgle study diamond`. See docs/known-results.md.

name: diamond
item: Spare parts
periods: 200
mechanism: posted-price
reputation_weight: 0

directory:
  shows_prices: false
  search_cost: 2.00

buyers:
  - name: Buyers
    count: 20
    quantity: 1
    reservation_price: 100.00
    shortlist: 4

suppliers:
  - name: Shops
    count: 4
    list_price: {uniform: [60, 70]}
    cost: 50.00
    pricing: repricer
