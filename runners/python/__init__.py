from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "python",
    "Python",
    (".py",),
    "layer_norm.py",
    aliases=("py", "numpy"),
    packed_suffixes=(".ipynb", ".onnx"),
    preloads=True,
)
