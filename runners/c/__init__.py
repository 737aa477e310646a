from normcheck.toolkit.runner import BINARY_SUFFIXES, Language

LANGUAGE = Language("c", "C", (".c",), "rms_norm.c", packed_suffixes=BINARY_SUFFIXES)
