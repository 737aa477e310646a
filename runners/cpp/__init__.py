from normcheck.toolkit.runner import Language

LANGUAGE = Language(
    "cpp",
    "C++",
    (".cpp", ".cc", ".cxx", ".c++", ".C", ".hpp", ".hh", ".hxx", ".h"),
    "layer_norm.cpp",
    aliases=("c++", "cxx"),
)
