BASE_DAYS = 21
MOST_EXTRA_DAYS = 6


def allowance(employee):
    """Return the days of paid leave in a year. Each year of service adds a day, up to a limit."""
    return BASE_DAYS + min(employee.years_served, MOST_EXTRA_DAYS)


def days_left(employee, days_taken):
    return allowance(employee) - days_taken
