CENTS_PER_DAY = 15


def days_late(loan, today):
    return max(0, (today - loan.due).days)


def late_fee(loan, today):
    """Return what the member owes for this loan, in cents."""
    return days_late(loan, today) * CENTS_PER_DAY


def total_owed(loans, today):
    return sum(late_fee(loan, today) for loan in loans)
