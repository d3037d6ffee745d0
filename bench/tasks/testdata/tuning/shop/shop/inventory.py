from shop import settings


class OutOfStock(Exception):
    pass


class Inventory:
    """How many of each product are in the warehouse."""

    def __init__(self, stock=None):
        self.stock = dict(stock or {})

    def available(self, sku):
        return self.stock.get(sku, 0)

    def restock(self, sku, quantity):
        self.stock[sku] = self.available(sku) + quantity

    def reserve(self, sku, quantity):
        if quantity > self.available(sku):
            raise OutOfStock(sku)
        self.stock[sku] -= quantity

    def running_low(self):
        return sorted(sku for sku, left in self.stock.items() if left <= settings.LOW_STOCK_LEVEL)
