from shop import settings

RATES = {"FR": 4.9, "BE": 6.5, "DE": 7.9}
INTERNATIONAL_RATE = 18.5


def shipping_cost(country, subtotal):
    if subtotal >= settings.FREE_SHIPPING_FROM:
        return 0.0
    return RATES.get(country, INTERNATIONAL_RATE)


def delivery_days(country, express=False):
    days = 3 if country in RATES else 9
    return 1 if express and country in RATES else days
