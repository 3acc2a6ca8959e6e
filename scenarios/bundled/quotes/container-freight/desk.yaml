# A container carrier's quote desk. The carrier and its rates are made up.
name: Meridian Container Line
email: quotes@meridian.example
currency: USD

details: [route, commodity]  # what every request must say
words: {item: container, price: rate}

rates:  # by route, the list price of one container
  Shanghai to Rotterdam: {20GP: 1850, 40GP: 2900, 40HC: 3050, 40RF: 5200}
  Shanghai to Los Angeles: {20GP: 1700, 40GP: 2350, 40HC: 2450, 40RF: 4600}
  Santos to Antwerp: {20GP: 1250, 40GP: 1800, 40HC: 1900, 40RF: 4100}

history:  # a customer who asks for no discount gets the median of its own
  - {customer: Northgate Outfitters, discount: 6%}
  - {customer: Northgate Outfitters, discount: 8%}
  - {customer: Northgate Outfitters, discount: 9%}

payment_terms: [net 30, net 15, prepaid]

clauses:  # beside the standard ones
  - name: Carriage
    text: The rates cover port-to-port carriage on {route}, under the carrier's bill of lading.
  - name: Demurrage
    text: Each container has seven days at the port of discharge before demurrage is charged.
  - name: Refrigeration
    text: The shipper states the set temperature in writing, and loads the cargo already chilled.
    containers: [40RF]
  - name: Dangerous goods
    text: Carriage depends on a dangerous goods declaration that the carrier has accepted.
    commodities: [battery, "*chemical", paint, hazardous]  # whole words; * is the rest of one

guardrails: {max_quantity: 500}  # or max_discount: 30%, safe_margin: [10%, 50%]
# specialists: {pricer: {kind: llm, model: claude-haiku-5-5}}
