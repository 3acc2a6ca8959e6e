# A supplier of workshop goods and services. The firm and its prices are made up.
name: Tamarack Workshop Supply
email: quotes@tamarack.example

book: prices.csv  # or xlsx, xls or ods; `higgle quotes book desk.yaml` shows how it is read

surcharges:
  - {name: Small order, amount: 12, under: 150}
  - {name: Flammable goods handling, amount: 0.60, per: unit, keywords: [spirit, acetone]}

clauses:  # beside the standard ones
  - name: Flammable goods
    text: "{customer} stores solvents as their safety data sheets direct."
    keywords: [spirit, acetone]  # whole words of an item's name
