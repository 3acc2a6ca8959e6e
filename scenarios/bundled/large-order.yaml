# An order of about 25,000, which is over the approval threshold: the deal waits for a person.
# Decide with `higgle approvals approve ID` or `higgle approvals reject ID`.

name: large-order
item: Selvedge denim jeans

buyer:
  name: Northgate Outfitters
  quantity: 300
  target_price: 70.00
  reservation_price: 88.00
  budget: 27,000
  hard_cap: 90.00
  approval_threshold: 10,000

suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [80, 92]}
    situation: Three hundred pairs would mean overtime, which somebody has to pay for.
    negotiator: boulware

  - name: Brightwater Denim
    list_price: 101.00
    cost: {uniform: [76, 84]}
    situation: An order of this size would empty the loading bay in one go.
    negotiator: linear

  - name: Cinder Loom Works
    list_price: 106.00
    cost: {uniform: [76, 82]}
    situation: Has a new loom to pay off, and prefers one fair price to a long argument.
    negotiator: holder
