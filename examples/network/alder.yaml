# One item, with the keys that a supplier has in a scenario.
name: Alder Mills
item: Selvedge denim jeans
list_price: 104.00
cost: {uniform: [80, 92]}
