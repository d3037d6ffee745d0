import unittest
from datetime import date

from library.catalog import Book, Catalog
from library.fees import total_owed
from library.letters import reminder, welcome
from library.loans import lend, renew
from library.members import register
from library.util import clean_isbn

EMMA = Book("111", "Emma", "Austen", 1815)


class LendingTest(unittest.TestCase):
    def setUp(self):
        self.member = register(" Ada ", "Ada@example.org", "child")
        self.loan = lend(EMMA, self.member, [], date(2024, 3, 1))

    def test_catalog(self):
        catalog = Catalog()
        catalog.add(EMMA)
        self.assertEqual(catalog.get(clean_isbn("1-1 1")), EMMA)
        self.assertEqual(catalog.by_author("Austen"), [EMMA])

    def test_limit(self):
        self.assertIn("4 books", welcome(self.member))
        with self.assertRaises(PermissionError):
            lend(EMMA, self.member, [self.loan] * 4, date(2024, 3, 1))

    def test_renewal(self):
        renew(self.loan)
        self.assertEqual(self.loan.due, date(2024, 4, 12))

    def test_fees(self):
        self.assertEqual(total_owed([self.loan], date(2024, 3, 2)), 0)
        self.assertIn("You owe $1.05.", reminder(self.member, EMMA, self.loan, date(2024, 3, 29)))
