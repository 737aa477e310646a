from normcheck.toolkit.runner import Language

LANGUAGE = Language("c", "C", (".c",), "rms_norm.c", packed_suffixes=(".so", ".dylib", ".a", ".o"))
