from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "typescript", "TypeScript", (".ts", ".mts", ".cts"), "rms_norm.ts", aliases=("ts",)
)
