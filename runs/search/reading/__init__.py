"""From what was typed to filters, and what those say of a primitive or a model."""
