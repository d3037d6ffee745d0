from shop.pricing import apply_coupon, calc_tax, format_price
from shop.shipping import shipping_cost


def invoice_number(year, sequence):
    return f"INV-{year}-{sequence:04d}"


def order_total(cart, country, coupon=None):
    goods = apply_coupon(cart.subtotal(), coupon)
    return round(goods + calc_tax(goods) + shipping_cost(country, goods), 2)


def render(cart, country, coupon=None):
    rows = [f"{quantity} x {sku}: {format_price(price * quantity)}" for sku, (price, quantity) in cart.lines.items()]
    rows.append(f"Total: {format_price(order_total(cart, country, coupon))}")
    return "\n".join(rows)
