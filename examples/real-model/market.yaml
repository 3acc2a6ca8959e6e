# A small open model shops, haggles and chooses, beside a coded buyer. See docs/real-model.md.

name: real-model-market
item: Selvedge denim jeans
periods: 2
rounds: 2

buyers:
  - name: Model
    count: 2
    quantity: 100
    reservation_price: {uniform: [94, 100]}
    target_price: 80.00
    shortlist: 2
    negotiator:
      kind: llm
      model: SmolLM2-1.7B-Instruct
      freedom: menu
      writer: template
      shortlists: true
      chooses: true
      max_tokens: 200
      temperature: 0.7
      concurrency: 1           # two cores serve one call at a time
      timeout: 600

  - name: Code
    count: 2
    quantity: 100
    reservation_price: {uniform: [94, 100]}
    target_price: 80.00
    shortlist: 2
    negotiator: linear         # so that the recording outlives any change to the default

suppliers:
  - name: Mills
    count: 4
    list_price: {uniform: [98, 106]}
    cost: {uniform: [74, 84]}
    stock: 300
    pricing: repricer
    negotiator: linear
