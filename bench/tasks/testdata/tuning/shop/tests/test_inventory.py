import unittest

from shop.inventory import Inventory, OutOfStock


class InventoryTest(unittest.TestCase):
    def test_restock(self):
        inventory = Inventory({"mug": 1})
        inventory.restock("mug", 4)
        self.assertEqual(inventory.available("mug"), 5)

    def test_reserve_the_last_items(self):
        inventory = Inventory({"mug": 2})
        inventory.reserve("mug", 2)
        self.assertEqual(inventory.available("mug"), 0)

    def test_reserve_too_many(self):
        with self.assertRaises(OutOfStock):
            Inventory({"mug": 2}).reserve("mug", 3)

    def test_running_low(self):
        self.assertEqual(Inventory({"mug": 2, "tea": 30}).running_low(), ["mug"])
