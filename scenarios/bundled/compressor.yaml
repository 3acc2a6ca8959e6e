# A buyer asks for 18% off and net 45. The supplier's policy allows 8% on net 30 unaided, and 11%
# prepaid with a person's approval: credit costs it 3%, and its margin stops at 11% off, net.
# The run waits for that person. Approve for the one offer, or reject for the other.

name: compressor
item: Compressor, 14 kW
rounds: 1   # one ask and one answer; raise it to watch them haggle

buyer:
  name: Maas Cold Storage
  quantity: 12
  destination: Rotterdam 2
  target_price: 3,280
  reservation_price: 3,800
  hard_cap: 4,100
  approval_threshold: 50,000
  negotiator: linear
  terms:   # what each option is worth to the buyer
    payment_terms: {net_45: 0, net_30: -0.5%, net_15: -1.5%, prepaid: -2%}
    shipping_option: {standard: 0, priority: 0}

suppliers:
  - name: Rotor Works
    list_price: 4,000
    cost: 2,848
    stock: 20
    negotiator: conceder
    terms:   # what each option costs the supplier; the first is the listed one
      payment_terms: {net_30: 3%, net_15: 1.5%, prepaid: 0}
      shipping_option:
        standard: 0
        priority: {charge: 900, value: 900, destinations: Antwerp 1}
    policy:
      min_margin: 20%
      max_discount: 8%
      max_discount_with_approval: 15%
      destinations: [Rotterdam 2, Antwerp 1]
