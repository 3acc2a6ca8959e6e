# A shop restocks jeans, and haggles with three mills at once.
# Check your changes with `higgle check FILE`. `higgle schema` describes every key.

name: denim-restock
currency: USD
item: Selvedge denim jeans
rounds: 20                     # a round is one move by each side

buyer:
  name: Northgate Outfitters
  quantity: 100

  # The negotiator knows these three.
  target_price: 70.00          # per unit: where it opens
  reservation_price: 88.00     # per unit: the most it should agree to
  budget: 9,000                # for the whole purchase

  # Only code knows these, so no negotiator can give them away or argue past them.
  hard_cap: 90.00              # per unit, shipping included
  approval_threshold: 10,000   # a larger total waits for a person
  approval_window_hours: 0     # so that repeating the demo never adds up to the threshold

  negotiator: adaptive         # or your own class, as my_negotiator.py:MyNegotiator
  talking_points:              # what it is glad to tell the suppliers
    - We reorder this line every season.
    - We are asking other suppliers too.

# The buyer sees a supplier's name, list price and talking points, and never its cost or situation.
# A supplier may also have `stock`, `shipping` (per order) and `delivery_days`.
suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [80, 92]}  # drawn from the run's seed; a plain amount works too
    situation: The order book is full until spring, so a small order must pay well.
    negotiator: boulware       # gives little until the last rounds
    voice: formal
    talking_points:
      - We are fully booked for months.
      - Your order would have to be fitted in around larger work.

  - name: Brightwater Denim
    list_price: 101.00
    cost: {uniform: [76, 84]}
    situation: A cancelled order has left pallets of these jeans blocking the loading bay.
    negotiator: linear         # comes down by even steps
    voice: warm
    talking_points:
      - We've surplus stock, all packed and ready to go.
      - We'd be glad to have the space back.

  - name: Cinder Loom Works
    list_price: 106.00
    cost: {uniform: [76, 82]}
    situation: Wants a first order from this shop, and will name one keen price and stay there.
    negotiator: holder         # drops early, then holds
    voice: blunt
    talking_points:
      - We want to win your business.
      - We move early, and don't waste your time.
