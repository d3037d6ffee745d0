SUGAR_KG_PER_LITRE = {"spring": 1, "autumn": 2}
WINTER_STORES_KG = 18


def sugar_needed(season, litres_of_water):
    return SUGAR_KG_PER_LITRE[season] * litres_of_water


def shortfall(stores_kg):
    """Return how many kilograms a colony lacks for the winter."""
    return max(0, WINTER_STORES_KG - stores_kg)
