"""Every other feature, through each interface, at the usual size and at ten times that."""

import sys
from collections.abc import Iterator

from benchmarks.timing import EXAMPLES, NORMCHECK, Lab, Row, Task
from normcheck.common.documents import SPEC_FOLDER

_OTHER_PORTS = {
    "C": "rms_norm.c",
    "Rust": "rms_norm.rs",
    "Go": "layer_norm.go",
    "JavaScript": "layer_norm.js",
    "TypeScript": "rms_norm.ts",
    "pure Python": "rms_norm.py",
}
_PORT = EXAMPLES / "layer_norm.py"
_AUDIT = ("audit", "--op", "layer_norm", "--dtype", "float32")
_ROUNDS = 3


def rows(lab: Lab) -> Iterator[Row]:
    numpy = lab.floor(_PORT.name)
    for what, task in _tasks(lab).items():
        base, measured = lab.medians(numpy, task, rounds=min(_ROUNDS, lab.rounds), warm_ups=1)
        yield Row(what, measured, base, "the NumPy import")


def _tasks(lab: Lab) -> dict[str, Task]:
    def edited(example: str) -> Task:
        return lambda: lab.run(NORMCHECK, "check", lab.edited(example))

    def anew(*words: str) -> Task:
        return lambda: lab.run(NORMCHECK, *words, "--out", lab.new_name())

    def python(code: str) -> Task:
        return lab.task(
            sys.executable, "-c", f"import normcheck, runpy\nport = {str(_PORT)!r}\n{code}"
        )

    def pytest(count: int) -> Task:
        for number in range(count):
            lab.edited(_PORT.name, f"project{count}/ports/{number}")
        (lab.folder / f"project{count}/normcheck.toml").write_text('[[port]]\npath = "ports"\n')
        return lab.task(sys.executable, "-m", "pytest", "-q", f"project{count}")

    _write_large_specs(lab)
    lab.run(NORMCHECK, "generate", "--spec", "large", "--out", "large-cases")
    call = "normcheck.assert_conforms(runpy.run_path(port)['layer_norm'])\n"
    return {
        **{f"{name} port, just edited": edited(file) for name, file in _OTHER_PORTS.items()},
        "NumPy port at float32": lab.task(NORMCHECK, "check", _PORT, "--dtype", "float32"),
        "`--fuzz 1000`": lab.task(NORMCHECK, "check", _PORT, "--fuzz", "1000"),
        "`--fuzz 10000`": lab.task(NORMCHECK, "check", _PORT, "--fuzz", "10000"),
        "`--cases`, ten times the values": lab.task(
            NORMCHECK, "check", _PORT, "--cases", "large-cases"
        ),
        "`--html`": lab.task(NORMCHECK, "check", _PORT, "--html", "report.html"),
        "`generate`": anew("generate"),
        "`generate`, ten times the values": anew("generate", "--spec", "large"),
        "`export`": anew("export"),
        "`export`, ten times the values": anew("export", "--cases", "large-cases"),
        "`audit` of one op and precision": lab.task(NORMCHECK, *_AUDIT),
        "`audit`, ten times the stored values": lab.task(
            NORMCHECK, *_AUDIT, "--cases", "large-cases"
        ),
        "Python API, a path": python("normcheck.assert_conforms(port)"),
        "Python API, a callable": python(call),
        "Python API, 10 callables": python(call * 10),
        "pytest, 1 port": pytest(1),
        "pytest, 10 ports": pytest(10),
    }


def _write_large_specs(lab: Lab) -> None:
    """Our specs, with a family that brings each to ten times its count of values."""
    family = """families:
  - name: bulk
    why: Bulk.
    cases:
      - {name: "{rows}x{width}", each: {rows: {from: 1, to: 12}, width: {from: 1, to: 100}}}
"""
    large = lab.folder / "large"
    large.mkdir()
    for path in SPEC_FOLDER.glob("*_norm*.yaml"):
        text = path.read_text()
        is_plain = path.stem in ("layer_norm", "rms_norm")  # The other ops take their families.
        (large / path.name).write_text(text.replace("families:\n", family) if is_plain else text)
