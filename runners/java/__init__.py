from normcheck.language import Language

LANGUAGE = Language("java", "Java", (".java",), "RmsNorm.java")
