from apiary.mites import inf_pct

DAYS_BETWEEN_VISITS = 9


def is_due(days_since_visit):
    return days_since_visit >= DAYS_BETWEEN_VISITS


def visit_note(hive, mites, bees):
    queen = "queen seen" if hive.has_queen else "no queen"
    return f"{hive.name}: {queen}, mites {inf_pct(mites, bees)}%"
