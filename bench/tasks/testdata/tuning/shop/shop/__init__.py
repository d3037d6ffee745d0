"""Order handling for a small online shop."""
