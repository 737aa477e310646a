from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "javascript", "JavaScript", (".js", ".mjs", ".cjs", ".jsx"), "layer_norm.js", aliases=("js",)
)
