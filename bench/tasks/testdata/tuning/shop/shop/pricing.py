from shop import settings

COUPONS = {"WELCOME10": 10, "SPRING15": 15, "STAFF30": 30}


def apply_coupon(amount, code):
    """Return the amount after the coupon's discount. Unknown codes give no discount."""
    percent = COUPONS.get(code, 0)
    return round(amount * (100 - percent) / 100, 2)


def calc_tax(amount):
    return round(amount * settings.TAX_RATE, 2)


def format_price(amount):
    return f"{amount:.2f} {settings.CURRENCY}"
