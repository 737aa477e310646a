from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "javascript", "JavaScript", (".js", ".mjs", ".cjs"), "layer_norm.js", aliases=("js",)
)
