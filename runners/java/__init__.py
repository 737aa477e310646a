from normcheck.toolkit.runner import Language

LANGUAGE = Language("java", "Java", (".java",), "RmsNorm.java")
