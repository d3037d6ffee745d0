"""Values that the shop's owner may want to change."""

CURRENCY = "EUR"
TAX_RATE = 0.2
FREE_SHIPPING_FROM = 75.0
LOW_STOCK_LEVEL = 3
MAX_CART_LINES = 40
