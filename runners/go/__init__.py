from normcheck.language import Language

LANGUAGE = Language("go", "Go", (".go",), "layer_norm.go", aliases=("golang",))
