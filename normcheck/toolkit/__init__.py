"""The interfaces that a runner or an op implements, and what it is given to work with."""
