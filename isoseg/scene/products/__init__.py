"""Delivered products: which of their files are bands, and how to get reflectance from them."""
