"""Which models and rules run, and swapping them."""
