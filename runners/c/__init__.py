from normcheck.language import Language

LANGUAGE = Language("c", "C", (".c",), "rms_norm.c")
