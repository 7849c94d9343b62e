"""Measurements of the product, made through its own encoder, frame, rules and search."""
