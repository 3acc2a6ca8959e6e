"""A small order that two of three suppliers share, at prices that no haggling moves."""

from higgle.store.inventory import StoredInventory

# Alder gets the gloves for 800 euros, and Birch the rest for 460 with its shipping.
SPLIT_ORDER = """
name: ward
currency: EUR
exchange_rates: {EUR: 1.10}
rounds: 2
buyer:
  name: Northgate
  approval_threshold: 1000
  po_number: PO-7
  need_by: 2099-03-01
  negotiator: linear
  award: {max_suppliers: 2}
  lines:
    - {item: Gloves, quantity: 100, reservation_price: 12, hard_cap: 13}
    - {item: <b>Masks</b>, quantity: 100, reservation_price: 7, hard_cap: 8}
    - {item: Swabs, quantity: 50, reservation_price: 3, hard_cap: 4}
suppliers:
  - name: Alder
    items:
      - {item: Gloves, list_price: 8, cost: 8}
      - {item: <b>Masks</b>, list_price: 6, cost: 6}
      - {item: Swabs, list_price: 2, cost: 2}
  - name: Birch
    shipping: 10
    items:
      - {item: <b>Masks</b>, list_price: 4, cost: 4}
      - {item: Swabs, list_price: 1, cost: 1}
  - name: Cedar
    items:
      - {item: Gloves, list_price: 9, cost: 9}
      - {item: <b>Masks</b>, list_price: 5, cost: 5}
      - {item: Swabs, list_price: 2, cost: 2}
"""


def second_seller_reneges(monkeypatch):
    """That is Alder, once Birch's deal is closed."""
    sell, sellers = StoredInventory.sell, {}

    def sell_or_refuse(self, session_id, now):
        return sellers.setdefault(self._supplier, len(sellers)) != 1 and sell(self, session_id, now)

    monkeypatch.setattr(StoredInventory, "sell", sell_or_refuse)
