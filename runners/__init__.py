"""One folder for each language: it reads signatures, builds, and holds the harness."""
