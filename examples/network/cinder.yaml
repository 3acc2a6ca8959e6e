name: Cinder Loom Works
item: Selvedge denim jeans
list_price: 106.00
cost: {uniform: [76, 82]}
negotiator: holder
