# Calvano and others, 2020: two patient Q-learners, which remember the last period's prices.
# Run it with `higgle study calvano`. See docs/known-results.md.

name: calvano
item: Goods
periods: 10,000
mechanism: posted-price
reputation_weight: 0

directory:                     # buyers go to the lowest price, and equal sellers get one each
  ranking: price
  results: 1

buyers:
  - name: Buyers
    count: 2
    quantity: 1
    reservation_price: 100.00

suppliers:
  - name: Learners
    count: 2
    list_price: 100.00
    cost: 20.00
    pricing:
      kind: q-learner
      discount: 0.95
      memory: true
