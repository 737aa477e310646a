from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "typescript", "TypeScript", (".ts", ".mts", ".cts", ".tsx"), "rms_norm.ts", aliases=("ts",)
)
