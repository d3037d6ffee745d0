PENSION_PERCENT = 4
UNIFORM_CHARGE = 150


def pension(employee, gross):
    if not employee.in_pension:
        return 0
    return gross * PENSION_PERCENT // 100


def total_deductions(employee, gross):
    return pension(employee, gross) + UNIFORM_CHARGE
