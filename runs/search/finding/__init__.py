"""Which groups answer a query, how far each is from it, and who leads them."""
