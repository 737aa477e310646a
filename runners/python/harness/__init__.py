"""Runs in the port's own interpreter, Python 3.8 or later, with only the standard library."""
