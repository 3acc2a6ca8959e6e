item: Jeans
research: {hold_trust_cost: 10%}
buyer:
  quantity: 100
  reservation_price: {uniform: [80, 88]}
  hard_cap: 95
  approval_threshold: 10,000
  approver_roles: finance, director
  shared_budget: {name: Spring, limit: 50,000}
  destination: Leeds
  promotions: spring
  terms: {payment: {prepaid: 0, net 30: 1.5%}}
  lines: [{item: Belts, quantity: 10, reservation_price: 18, hard_cap: 22}]
suppliers:
  - name: Alder Mills
    list_price: 104
    cost: {uniform: [70, 76]}
    negotiator: {kind: time-based, beta: 0.5}
    quantity_breaks: {500: 98}
    lines: [{item: Belts, list_price: 20, cost: 12}]
    terms:
      payment: {prepaid: 0, net 30: 90}
      shipping: {road: {charge: 40, destinations: Leeds}}
    policy:
      min_margin: 5%
      max_discount: 10.00%
      max_discount_with_approval: 20%
      promotions: {spring: {discount: 2.5%, stacks: true}}
    mandate:
      name: Wholesale
      expires: 2099-01-01
      buyers: Buyer
      budget: 5,000
      delegations: {name: Desk, uses: 3, max_discount: 8%}
