STANDARD_WEEK = 38
OVERTIME_FACTOR = 1.5


def overtime_hours(hours):
    return max(0, hours - STANDARD_WEEK)


def gross_pay(employee, hours):
    extra = overtime_hours(hours)
    regular = hours - extra
    return round((regular + extra * OVERTIME_FACTOR) * employee.hourly_rate)
