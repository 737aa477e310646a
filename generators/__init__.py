"""The mathematics of each op: its reference, its inputs and its fault models."""
