"""The options of a check, and the settings file that lists them."""
