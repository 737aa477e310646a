"""Example ports, as package data: `normcheck doctor` checks one for each language."""
