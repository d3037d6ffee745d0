"""Marks and attendance for one class."""
