DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Timesheet:
    """The hours that one employee worked in one week."""

    def __init__(self):
        self.hours = {}

    def record(self, day, hours):
        if day not in DAYS:
            raise ValueError(f"Unknown day: {day}")
        self.hours[day] = hours

    def total(self):
        return sum(self.hours.values())

    def days_worked(self):
        return [day for day in DAYS if self.hours.get(day)]
