from normcheck.toolkit.runner import Language

LANGUAGE = Language("rust", "Rust", (".rs",), "rms_norm.rs", aliases=("rs",))
