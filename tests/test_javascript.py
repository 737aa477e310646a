"""What only the runners of JavaScript and TypeScript have to get right."""

import json
import shutil

import pytest
from support import EXAMPLES, check_one, cli, said, write

FEW = ["example", "rows/n2"]
PORT = """
function rmsNorm(x, weight, eps) {
  const root = Math.sqrt(meanSquare(x) + eps);
  return x.map((value, i) => (value / root) * weight[i]);
}
"""
MEAN_SQUARE = "(x) => x.reduce((sum, value) => sum + value * value, 0) / x.length"


def check(folder, name, text, **options):
    return check_one(write(folder, name, text), select=FEW, folder=folder, **options)


@pytest.mark.parametrize("name", ["port.js", "port.ts"])
@pytest.mark.parametrize(
    "program",
    [
        "mark();",
        ";const unused = mark(), other = 1;",
        "(async () => { mark(); rmsNorm([1], [1], 1); })();",
        "for (var i = 0; i < 2; i++) { calls.push(rmsNorm([1], [1], mark())); }",
        "function main() { calls.push(mark()); }\nmain()",
        "module.exports = { rmsNorm, marked: mark() };",
        "class Unused { static { mark(); } }",
    ],
)
def test_top_level_program_runs_only_when_asked_for(name, program, tmp_path):
    marker = tmp_path / "ran"
    top = (
        f"const mark = () => require('fs').writeFileSync({json.dumps(str(marker))}, '');\n"
        f"const calls = [];\nconst meanSquare = calls && ({MEAN_SQUARE});\n"
    )
    entry = check(tmp_path, name, top + PORT + program)
    assert (entry.verdict, marker.exists()) == ("pass", False), said(entry)
    entry = check(tmp_path, name, top + PORT + program, import_module=True)
    assert (entry.verdict, marker.exists()) == ("pass", True), said(entry)


@pytest.mark.parametrize(
    ("manifest", "code"),
    [
        ({"main": "index.js"}, "exports.meanSquare = "),
        ({"type": "module", "exports": {"import": "./index.js"}}, "export const meanSquare = "),
    ],
    ids=["commonjs", "import-only"],
)
def test_installed_package_is_found_from_the_ports_folder(manifest, code, tmp_path):
    write(tmp_path, "node_modules/squares/package.json", json.dumps(manifest))
    write(tmp_path, "node_modules/squares/index.js", code + MEAN_SQUARE)
    entry = check(tmp_path, "src/port.ts", 'import { meanSquare } from "squares";' + PORT)
    assert entry.verdict == "pass", said(entry)


def test_changed_sibling_is_judged_afresh(tmp_path):
    port = 'import { meanSquare } from "./squares";' + PORT
    write(tmp_path, "squares.ts", f"export const meanSquare = {MEAN_SQUARE};")
    assert check(tmp_path, "port.ts", port).verdict == "pass"
    write(tmp_path, "squares.ts", f"export const meanSquare = {MEAN_SQUARE} / 2;")
    assert check(tmp_path, "port.ts", port).verdict == "fail"


@pytest.mark.parametrize(
    ("sibling", "message"),
    [
        ("\nexport const meanSquare = (x: number[] => 1;", "squares.ts:2: SyntaxError"),
        ("export const other = 1;", "port.ts:1: the module that it imports does not export"),
    ],
)
def test_broken_sibling_is_named(sibling, message, tmp_path):
    write(tmp_path, "squares.ts", sibling)
    entry = check(tmp_path, "port.ts", 'import { meanSquare } from "./squares";' + PORT)
    assert entry.verdict == "error"
    assert message in entry.error.message


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PORT.rstrip("}\n"), 4),
        (PORT + "let unneeded = ;", 6),
        (PORT.replace("const root", "const x"), 3),
    ],
    ids=["unclosed", "outside-the-function", "declared-twice"],
)
def test_syntax_error_has_its_line(text, line, tmp_path):
    entry = check(tmp_path, "port.js", text)
    assert entry.verdict == "error"
    assert f"port.js:{line}: SyntaxError" in entry.error.message


def test_erasing_types_keeps_the_line_of_an_exception(tmp_path):
    text = "interface A {\n  a: 1;\n}\nenum B {\n  b,\n}\n"
    text += "function meanSquare(\n  x: Array<\n    number\n  >,\n) {\n  throw new Error(B[0]);\n}"
    assert "port.ts:12)" in said(check(tmp_path, "port.ts", text + PORT))


def test_legacy_encoded_comment_is_accepted(tmp_path):
    text = f"// caf\xe9\nconst meanSquare = {MEAN_SQUARE}; /* na\xefve */{PORT}"
    assert check(tmp_path, "port.js", text.encode("latin-1")).verdict == "pass"


def test_flags_go_to_node_with_paths_from_the_users_folder(tmp_path):
    write(tmp_path, "setup.cjs", f"globalThis.meanSquare = {MEAN_SQUARE};")
    assert "meanSquare is not defined" in said(check(tmp_path, "port.js", PORT))
    assert check(tmp_path, "port.js", PORT, flags="--require ./setup.cjs").verdict == "pass"


def test_typescript_needs_nothing_but_node(tmp_path):
    (tmp_path / "node").symlink_to(shutil.which("node"))
    result = cli("check", EXAMPLES / "rms_norm.ts", "--select", "example", PATH=tmp_path)
    assert result.returncode == 0, result.stdout
