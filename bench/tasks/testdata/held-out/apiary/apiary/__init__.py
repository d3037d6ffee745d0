"""Records for a beekeeping club."""
