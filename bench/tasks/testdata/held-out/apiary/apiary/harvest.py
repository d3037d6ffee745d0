JAR_GRAMS = 340
MOST_WATER_PERCENT = 19


def is_ripe(water_percent):
    return water_percent <= MOST_WATER_PERCENT


def full_jars(grams):
    return grams // JAR_GRAMS
