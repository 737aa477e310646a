"""The generated vectors, as package data."""
