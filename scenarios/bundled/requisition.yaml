# A workshop buys ten lines from five suppliers' own price lists. All of them are invented.
# `higgle check FILE` shows how each file was read.

name: workshop-restock
currency: USD
exchange_rates: {EUR: 1.0850}   # US dollars for one euro, for the list that is in euros

buyer:
  name: Larkfield Cycle Works
  po_number: PO-1001
  destination: Goods In, 14 Foundry Lane, Larkfield
  lines: {from: requisition.csv}   # each line has its own reservation price and hard cap
  terms: {delivery_days: 21}       # at most. For a fixed last day, write `need_by: YYYY-MM-DD`
  award: {max_suppliers: 3}
  approval_threshold: 5,000        # for the whole purchase, however it is split

suppliers:
  from:
    - price-lists/ashby.csv        # tiers in columns
    - price-lists/corvid.csv       # a discount, packs and short stock
    - {from: price-lists/dunmore.csv, name: Dunmore Industrial}   # tiers in rows
    - {from: price-lists/eisvogel.csv, name: Eisvogel Technik}    # euros and semicolons
    - price-lists/farway.csv       # the cheapest, but too slow
  cost_ratio: 85%                  # a simulated supplier goes no lower than this much of its price
