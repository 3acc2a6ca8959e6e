# A retailer agrees a price and three rates with a vendor who has no agent, only a person.
# Start it with `higgle run vendor-rates`, and take the vendor's seat with `higgle chat`.

name: vendor-rates
item: Stoneware dinner set
rounds: 10

buyer:
  name: Harbour Home Stores
  quantity: 100
  # Both are net: the unit price, less what the rates bring back.
  target_price: 80.00
  reservation_price: 92.00
  hard_cap: 102.00
  approval_threshold: 12,000
  approval_window_hours: 0
  terms:   # each rate, from the least that it would take, and what the highest is worth
    digital_accrual: {from: 1%, to: 4%, step: 0.25%, value: 3%}
    markdown: {from: 2%, to: 6%, step: 0.25%, value: 4%}
    sales_accrual: {from: 1%, to: 3%, step: 0.25%, value: 2%}
  negotiator:
    kind: advised
    past_deals:
      - {price: 94.00, terms: {digital_accrual: 3%, markdown: 4%, sales_accrual: 2%}}
      - {price: 96.00, terms: {digital_accrual: 2.5%, markdown: 5%, sales_accrual: 2%}}
      - {price: 93.00, terms: {digital_accrual: 2%, markdown: 3%, sales_accrual: 1.5%}}

suppliers:
  - name: Fernhill Pottery
    list_price: 100.00
    cost: 60.00   # a floor against slips; the person keeps their real limit to themselves
    negotiator: {kind: person, sources: vendor-rates-sources}
    terms:   # from the listed option to the dearest, and what the dearest costs the vendor
      digital_accrual: {from: 1%, to: 4%, step: 0.25%, value: 3%}
      markdown: {from: 2%, to: 6%, step: 0.25%, value: 4%}
      sales_accrual: {from: 1%, to: 3%, step: 0.25%, value: 2%}

  - name: Kiln Street Ceramics   # an agent, which competes for the same order
    list_price: 104.00
    cost: {uniform: [86, 93]}
    negotiator: linear
    terms:
      digital_accrual: {from: 1%, to: 4%, step: 0.25%, value: 3%}
      markdown: {from: 2%, to: 6%, step: 0.25%, value: 4%}
      sales_accrual: {from: 1%, to: 3%, step: 0.25%, value: 2%}
