from dataclasses import dataclass


@dataclass
class Employee:
    name: str
    hourly_rate: int
    years_served: int = 0
    in_pension: bool = True


def give_raise(employee, percent):
    employee.hourly_rate = round(employee.hourly_rate * (100 + percent) / 100)


def longest_serving(employees):
    return max(employees, key=lambda employee: employee.years_served)
