# A request for a quote. Try `discount: 20%` for a reprice, and 30% for a pricing escalation.
desk: desk.yaml
customer: Northgate Outfitters
email: buying@northgate.example
route: Shanghai to Rotterdam
commodity: Denim garments
lines:
  - {container: 40HC, quantity: 12}
  - {container: 20GP, quantity: 4}
payment_terms: net 30
discount: 12%
