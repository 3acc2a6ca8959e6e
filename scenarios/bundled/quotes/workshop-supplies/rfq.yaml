# A request for a quote. Try `item: Nitrile gloves`, which could be either of two.
desk: desk.yaml
customer: Alder Joinery
email: buying@alder.example
lines:
  - {item: "Nitrile gloves, large", quantity: 120 boxes}
  - {part_number: FX-M6N, quantity: 25000}
  - {item: white spirit, quantity: 40 litres}
  - {item: Blade sharpening, quantity: 3.5 hours}
discount: 5%
