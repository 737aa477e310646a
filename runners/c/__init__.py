from normcheck.toolkit.runner import Language

LANGUAGE = Language("c", "C", (".c",), "rms_norm.c")
