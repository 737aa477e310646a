from normcheck.language import Language

LANGUAGE = Language(
    "javascript", "JavaScript", (".js", ".mjs", ".cjs"), "layer_norm.js", aliases=("js",)
)
