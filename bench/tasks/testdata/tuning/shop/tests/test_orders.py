import unittest

from shop.cart import Cart
from shop.invoice import invoice_number, order_total, render
from shop.pricing import apply_coupon
from shop.shipping import delivery_days, shipping_cost


def small_cart():
    cart = Cart()
    cart.add("mug", 8.0, 2)
    cart.add("tea", 4.0)
    return cart


class OrderTest(unittest.TestCase):
    def test_cart(self):
        cart = small_cart()
        cart.add("mug", 8.0)
        self.assertEqual(cart.count(), 4)
        cart.remove("tea")
        self.assertEqual(cart.subtotal(), 24.0)

    def test_coupons(self):
        self.assertEqual(apply_coupon(50, "WELCOME10"), 45)
        self.assertEqual(apply_coupon(50, "NOPE"), 50)

    def test_shipping(self):
        self.assertEqual(shipping_cost("BE", 20), 6.5)
        self.assertEqual(shipping_cost("BE", 200), 0)
        self.assertEqual(delivery_days("FR", express=True), 1)

    def test_invoice(self):
        self.assertEqual(order_total(small_cart(), "FR"), 28.9)
        self.assertIn("2 x mug: 16.00 EUR", render(small_cart(), "FR"))
        self.assertEqual(invoice_number(2024, 7), "INV-2024-0007")
