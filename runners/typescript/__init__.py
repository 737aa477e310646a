from normcheck.language import Language

LANGUAGE = Language(
    "typescript", "TypeScript", (".ts", ".mts", ".cts"), "rms_norm.ts", aliases=("ts",)
)
