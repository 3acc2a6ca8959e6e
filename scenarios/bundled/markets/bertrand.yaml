# Bertrand: every buyer sees every price, and each seller goes just under the lowest rival.
# Run it with `higgle study bertrand`. See docs/known-results.md.

name: bertrand
item: Mineral water
periods: 150
mechanism: posted-price
reputation_weight: 0

buyers:
  - name: Buyers
    count: 2
    quantity: 10
    reservation_price: 110.00
    shortlist: 1

suppliers:
  - name: Springs
    count: 4
    list_price: {uniform: [100, 106]}
    cost: {uniform: [60, 90]}
    pricing: {kind: undercutter, step: 0.005}
