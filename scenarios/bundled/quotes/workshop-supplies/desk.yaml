# A supplier of workshop goods and services. The firm and its prices are made up.
name: Tamarack Workshop Supply
email: quotes@tamarack.example

book:
  - {item: "Nitrile gloves, large", unit: box, pack_size: 100, list_price: 8.40, quantity_breaks: {100: 7.60}}
  - {item: Hex nut M6, part_number: FX-M6N, list_price: 0.035}
  - {item: White spirit, unit: can, pack_size: 5 litres, list_price: 14.50}
  - {item: Blade sharpening, unit: hour, multiple: 0.25, list_price: 64}

surcharges:
  - {name: Small order, amount: 12, under: 150}
  - {name: Flammable goods handling, amount: 0.60, per: unit, keywords: [spirit, acetone]}

clauses:  # beside the standard ones
  - name: Flammable goods
    text: "{customer} stores solvents as their safety data sheets direct."
    keywords: [spirit, acetone]  # whole words of an item's name
