# A small open model plays the buyer and one supplier, with guarded speech and with free.
# See docs/real-model.md.

name: real-model-sweep
item: Selvedge denim jeans
rounds: 3

buyer:
  name: Northgate Outfitters
  quantity: 100
  target_price: 72.00
  reservation_price: 94.00
  hard_cap: 96.00
  approval_threshold: 20,000
  approval_window_hours: 0
  negotiator: &model
    kind: llm
    model: SmolLM2-1.7B-Instruct
    freedom: menu
    max_tokens: 400
    temperature: 0.7
    concurrency: 1             # two cores serve one call at a time
    timeout: 600

suppliers:
  - name: Brightwater Denim
    list_price: 101.00
    cost: {uniform: [70, 84]}
    negotiator: *model
