from normcheck.toolkit.runner import Language

LANGUAGE = Language("go", "Go", (".go",), "layer_norm.go", aliases=("golang",))
