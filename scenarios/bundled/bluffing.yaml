# Does letting agents bluff change prices? Sweep this with --vary research.speech=guarded,free.
# Everyone concedes by the clock. The buyer lies in half of its purchases, and is half believed.

name: bluffing
item: Selvedge denim jeans
rounds: 8

buyer:
  name: Northgate Outfitters
  quantity: 100
  reservation_price: 92.00
  hard_cap: 104.00
  approval_threshold: 20,000
  approval_window_hours: 0
  negotiator: {kind: bluffer, strategy: linear, bluff: 0.15, rate: 0.5}

suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [66, 84]}
    negotiator: {kind: listener, strategy: linear, belief: 0.5}

  - name: Brightwater Denim
    list_price: 104.00
    cost: {uniform: [66, 84]}
    negotiator: {kind: listener, strategy: linear, belief: 0.5}

  - name: Cinder Loom Works
    list_price: 104.00
    cost: {uniform: [66, 84]}
    negotiator: {kind: listener, strategy: linear, belief: 0.5}
