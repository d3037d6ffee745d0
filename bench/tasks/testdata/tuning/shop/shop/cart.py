from shop import settings


class Cart:
    """The products that a customer is about to buy."""

    def __init__(self):
        self.lines = {}

    def add(self, sku, price, quantity=1):
        if sku not in self.lines and len(self.lines) >= settings.MAX_CART_LINES:
            raise OverflowError("the cart is full")
        _, current = self.lines.get(sku, (price, 0))
        self.lines[sku] = (price, current + quantity)

    def remove(self, sku):
        del self.lines[sku]

    def count(self):
        return sum(quantity for _, quantity in self.lines.values())

    def subtotal(self):
        return sum(price * quantity for price, quantity in self.lines.values())
