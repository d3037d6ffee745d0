import unittest

from payroll.deductions import pension
from payroll.leave import days_left
from payroll.payslip import payslip
from payroll.staff import Employee, give_raise, longest_serving
from payroll.timesheet import Timesheet
from payroll.wages import gross_pay


class WeekTest(unittest.TestCase):
    def setUp(self):
        self.dana = Employee("Dana Kovac", 1200, years_served=2)
        self.sheet = Timesheet()
        self.sheet.record("thu", 4)
        self.sheet.record("mon", 6)

    def test_timesheet(self):
        self.assertEqual(self.sheet.days_worked(), ["mon", "thu"])
        with self.assertRaises(ValueError):
            self.sheet.record("someday", 3)

    def test_long_week(self):
        self.assertEqual(gross_pay(self.dana, 40), 49200)

    def test_payslip(self):
        self.assertIn("Dana Kovac\nGross: GBP 120.00\n", payslip(self.dana, self.sheet))

    def test_pension(self):
        self.assertEqual(pension(self.dana, 12000), 480)

    def test_leave(self):
        self.assertEqual(days_left(self.dana, 5), 18)

    def test_staff(self):
        give_raise(self.dana, 5)
        self.assertEqual(self.dana.hourly_rate, 1260)
        self.assertEqual(longest_serving([Employee("Femi Ade", 1100), self.dana]), self.dana)
