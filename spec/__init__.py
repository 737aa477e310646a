"""The specs, the fault catalogue and the schemas, as package data."""
