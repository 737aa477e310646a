from normcheck.language import Language

LANGUAGE = Language("rust", "Rust", (".rs",), "rms_norm.rs", aliases=("rs",))
