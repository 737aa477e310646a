"""Decides, for every language alike, which functions to check and how to call them.

It goes by names and types, never by whether the numbers come out right: that would hide faults.
"""
