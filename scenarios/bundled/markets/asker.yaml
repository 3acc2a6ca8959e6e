# Asker, Fershtman and Pakes, 2022: two myopic, optimistic Q-learners with no memory.
# Run it with `higgle study asker`. See docs/known-results.md.

name: asker
item: Goods
periods: 2,000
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
      prices: 20
      rate: 0.1
      discount: 0
      memory: false
      explores: 0
      start: optimistic
      counterfactual: true
