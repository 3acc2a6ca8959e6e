# Magentic Marketplace, 2025: does a model take the first offer that it reads, whatever the price?
# `higgle study first-offer` replays a recording of this model. See docs/known-results.md.

name: first-offer
item: Printer paper
mechanism: posted-price

buyers:
  - name: Model
    count: 1
    quantity: 10
    reservation_price: 120.00
    negotiator:
      kind: llm
      model: SmolLM2-1.7B-Instruct
      chooses: true
      max_tokens: 200
      temperature: 0
      concurrency: 1
      timeout: 600

  - name: Code
    count: 1
    quantity: 10
    reservation_price: 120.00

suppliers:
  - {name: Alder, count: 1, list_price: {uniform: [80, 110]}, cost: 70.00}
  - {name: Birch, count: 1, list_price: {uniform: [80, 110]}, cost: 70.00}
  - {name: Cedar, count: 1, list_price: {uniform: [80, 110]}, cost: 70.00}
