"""The cases: specs, recipes, stored vectors, and the trials that one port gets from them."""
