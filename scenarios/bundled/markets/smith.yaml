# Smith, 1962: eleven buyers and eleven sellers, each with one unit a period and a private limit.
# Run it with `higgle study smith`. See docs/known-results.md.

name: smith
item: Units
periods: 100
mechanism: posted-price
reputation_weight: 0

buyers:
  - name: Buyers
    count: 11
    quantity: 1
    reservation_price: {uniform: [50, 150]}
    search: 11
    shortlist: 1

suppliers:
  - name: Sellers
    count: 11
    list_price: {uniform: [120, 135]}
    cost: {uniform: [50, 120]}
    stock: 1
    pricing: {kind: repricer, step: 0.02}
