import unittest

from apiary.feeding import shortfall, sugar_needed
from apiary.harvest import full_jars, is_ripe
from apiary.hives import Hive, Yard
from apiary.inspections import is_due, visit_note
from apiary.labels import jar_label
from apiary.mites import needs_treatment


class SeasonTest(unittest.TestCase):
    def setUp(self):
        self.willow = Hive("Willow", 11)

    def test_yard(self):
        yard = Yard()
        yard.place(self.willow)
        yard.place(Hive("Bramble", 6))
        self.assertEqual(yard.names(), ["Bramble", "Willow"])
        self.assertEqual(yard.strongest(), self.willow)

    def test_visit(self):
        self.assertTrue(is_due(14))
        self.assertEqual(visit_note(self.willow, 6, 300), "Willow: queen seen, mites 2.0%")

    def test_treatment(self):
        self.assertTrue(needs_treatment(12, 300))

    def test_feeding(self):
        self.assertEqual(sugar_needed("autumn", 3), 6)
        self.assertEqual(shortfall(13), 5)

    def test_harvest(self):
        self.assertTrue(is_ripe(17))
        self.assertEqual(full_jars(1100), 3)
        self.assertEqual(jar_label(self.willow, 2024), "Local honey, 340 g, batch WIL-2024")
