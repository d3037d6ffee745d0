from payroll.deductions import total_deductions
from payroll.wages import gross_pay


def pounds(pence):
    return f"GBP {pence / 100:.2f}"


def payslip(employee, timesheet):
    gross = gross_pay(employee, timesheet.total())
    net = gross - total_deductions(employee, gross)
    return f"{employee.name}\nGross: {pounds(gross)}\nNet: {pounds(net)}"
