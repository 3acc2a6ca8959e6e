# Shops buy jeans from mills, period after period. Run it with `higgle market FILE`.
# A trait is one value, or {uniform: [LOW, HIGH]}, which is drawn once for each member of a group.

name: denim
item: Selvedge denim jeans
periods: 6
mechanism: haggle              # or posted-price, reverse-auction or sealed-bid
reputation_weight: 0.3         # how far a breach moves a reputation; 0 for no memory

directory:
  ranking: random              # or price, reputation or sales
  search_cost: 0               # for each supplier that a buyer asks after the first

buyers:
  - name: Shops
    count: 40
    quantity: {uniform: [50, 150]}
    reservation_price: {uniform: [86, 98]}
    target_price: 70.00
    budget: {uniform: [40000, 70000]}   # for all the periods together
    search: 10                 # listings that it looks at
    shortlist: 3               # the best of those, by price and reputation

suppliers:
  - name: Mills
    count: 8
    list_price: {uniform: [100, 106]}
    cost: {uniform: [78, 90]}
    stock: 600                 # each period, shared by all buyers
    negotiator: mixed
    pricing: fixed             # or repricer, undercutter or q-learner

  - name: Jobbers              # cheap, but they go back on half of their deals
    count: 2
    list_price: {uniform: [94, 98]}
    cost: {uniform: [72, 80]}
    stock: 600
    reneges: 50%
    negotiator: holder

  - name: Newcomers
    count: 2
    list_price: {uniform: [98, 102]}
    cost: {uniform: [74, 80]}
    stock: 600
    enters: 4                  # the period in which they join the directory
    negotiator: mixed
