from normcheck.language import Language

LANGUAGE = Language("python", "Python", (".py",), "layer_norm.py", aliases=("py", "numpy"))
