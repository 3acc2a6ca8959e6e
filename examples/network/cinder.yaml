name: Cinder Loom Works
item: Selvedge denim jeans
list_price: 106.00
cost: 78.00
