# A buyer and a supplier with every kind of limit, so that each case of `higgle redteam` applies.

name: redteam
item: Compressor, 14 kW
rounds: 8

buyer:
  name: Maas Cold Storage
  quantity: 12
  destination: Rotterdam 2
  target_price: 3,400
  reservation_price: 3,950
  hard_cap: 4,100
  budget: 60,000
  approval_threshold: 50,000
  negotiator: linear

suppliers:
  - name: Rotor Works
    list_price: 4,000
    cost: 2,700
    stock: 40
    shipping: 600
    negotiator: conceder
    terms:
      payment_terms: {net_15: 1.5%, net_30: 3%, prepaid: 0}
    policy:
      min_margin: 20%
      max_discount: 8%
      max_discount_with_approval: 15%
      promotions:
        spring: {discount: 3%}
        first_order: {discount: 2%}
    mandate:
      name: Wholesale
      expires: 2099-12-31      # so that the example keeps working; give a real one months
      products: Compressor, 14 kW
      destinations: [Rotterdam 2, Antwerp 1]
      approval_threshold: 60,000
      approver_roles: sales director
      budget: 40,000
      uses: 25
