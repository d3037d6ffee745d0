"""Export for the accounting package that the shop used until 2021."""


def to_fixed_width(rows):
    return "\n".join(f"{sku:<12}{quantity:>5}" for sku, quantity in rows)
