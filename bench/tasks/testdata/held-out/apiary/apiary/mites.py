TREAT_FROM_PERCENT = 3


def inf_pct(mites, bees):
    """Return the number of mites for every hundred bees in a sample."""
    return round(100 * mites / bees, 1)


def needs_treatment(mites, bees):
    return inf_pct(mites, bees) >= TREAT_FROM_PERCENT
