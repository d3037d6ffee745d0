import unittest

from gradebook.attendance import should_call_home, times_late
from gradebook.cards import report_card
from gradebook.marks import Mark, best
from gradebook.roster import Roster
from gradebook.scale import passed
from gradebook.seating import rotate, rows

MARKS = [Mark("homework", 100), Mark("quiz", 70), Mark("exam", 80)]


class TermTest(unittest.TestCase):
    def setUp(self):
        self.roster = Roster()
        self.noor = self.roster.enroll("Noor", "Vance")
        self.eli = self.roster.enroll("Eli", "Brandt")

    def test_roster(self):
        self.assertEqual(self.roster.find(2), self.eli)
        self.assertEqual(self.roster.alphabetical(), [self.eli, self.noor])

    def test_report_card(self):
        card = report_card(self.noor, MARKS, ["present", "absent", "late"])
        self.assertEqual(card, "Vance, Noor (no. 1)\nGrade: B (80%)\nAbsences: 1")

    def test_marks(self):
        self.assertEqual(best(MARKS).kind, "homework")
        self.assertFalse(passed(40))

    def test_attendance(self):
        self.assertEqual(times_late(["late", "present", "late"]), 2)
        self.assertTrue(should_call_home(["absent"] * 6))

    def test_seating(self):
        self.assertEqual(rotate(rows([1, 2, 3], 2)), [[3], [1, 2]])
