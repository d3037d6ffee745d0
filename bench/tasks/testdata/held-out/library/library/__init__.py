"""Lending for a village library."""
