"""The protocol: its reader under any bytes, and programs that speak it well or badly."""

import contextlib
import re
import shlex
import struct
import sys

import numpy as np
import pytest
from gate_support import samples
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, check_one, said, write

from normcheck.execution import protocol
from normcheck.process.watched import Stopped
from normcheck.toolkit.workspace import Workspace

SENT = [protocol.array(np.ones((2, 3))), protocol.scalar(1e-5)]
GOOD = protocol.scalar(0)[:8] + protocol.array(np.arange(6.0).reshape(2, 3))
ADAPTER = EXAMPLES / "adapter" / "rms_norm.pl"


def test_a_good_reply_is_read_with_what_changed():
    reply = protocol.read_reply(GOOD + protocol.array(np.zeros((2, 3))) + protocol.NO_VALUE, SENT)
    assert reply.result.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert {slot: after.sum() for slot, after in reply.changed.items()} == {0: 0}


@given(st.integers(0, len(GOOD) - 1))
def test_a_truncated_reply_is_refused(length):
    with pytest.raises(protocol.Garbled):
        protocol.read_reply(GOOD[:length], SENT)


@given(st.binary(min_size=1, max_size=64))
def test_an_oversized_reply_is_refused(extra):
    with pytest.raises(protocol.Garbled):
        protocol.read_reply(GOOD + b"".join(SENT) + extra, SENT)


NUMBERS = st.lists(st.integers(-3, 5) | st.floats() | st.just(2**31), max_size=40)


@given(
    st.binary(max_size=200) | NUMBERS.map(lambda tail: struct.pack(f"<{len(tail) + 1}d", 0, *tail))
)
def test_any_reply_is_read_within_its_bytes_or_refused(reply):
    with contextlib.suppress(protocol.Garbled):
        result = protocol.read_reply(reply, SENT).result
        assert result is None or result.nbytes <= len(reply)


@pytest.mark.needs("perl")
def test_the_perl_adapter_is_short_and_passes():
    assert len(ADAPTER.read_text().splitlines()) < 40
    entry = check_one((), command=shlex.join(["perl", str(ADAPTER)]))
    assert (entry.verdict, entry.op, entry.language) == ("pass", "rms_norm", "command")


@pytest.mark.needs("perl")
def test_the_manuals_exchange_is_the_real_one(tmp_path):
    # tee passes bytes on before it saves them, and the check may end it in between.
    save = """perl -e 'open F, ">", shift; syswrite F, $_ and syswrite STDOUT, $_
        while sysread STDIN, $_, 4096'"""
    pipeline = f'{save} sent | perl "$0" | {save} answered'
    recording = shlex.join(["sh", "-c", pipeline, str(ADAPTER)])
    check_one((), command=recording, folder=tmp_path, op="rms_norm", select="*/example/three-four")
    [exchange] = samples("protocol.md", "text")
    for mark, name in ((">", "sent"), ("<", "answered")):
        shown = bytes.fromhex("".join(re.findall(f"(?m)^{mark} (.+?)   ", exchange)))
        assert len(shown) > 80 and (tmp_path / name).read_bytes() == shown


@pytest.mark.needs("perl")
def test_a_faulty_perl_adapter_is_diagnosed(tmp_path):
    write(tmp_path, "port.pl", ADAPTER.read_text().replace("+ $epsilon)", ") + $epsilon"))
    entry = check_one((), command="perl port.pl", folder=tmp_path, tier="core")
    assert entry.diagnosis.kind == "epsilon-outside-root"


@pytest.mark.parametrize(
    ("greeting", "then", "verdict", "words"),
    [
        ("normcheck 2 float64", "", "error", "'normcheck 1' was due"),
        ("normcheck 1 none", "", "error", "it has no rms_norm"),
        ("normcheck 1 float64", "", "fail", "exited with status 0"),
        ("normcheck 1 float64", "out.write(b'PASS all cases')", "error", "not a frame"),
        ("normcheck 1 float64", "out.write(struct.pack('<Qd', 80, 0))", "error", "part of a frame"),
        (
            "normcheck 1 float64",
            "out.write(struct.pack('<Qd', 8, 0.5))",
            "error",
            "the status is 0.5",
        ),
    ],
)
def test_a_program_that_breaks_the_protocol(tmp_path, greeting, then, verdict, words):
    source = "import struct, sys\nout = sys.stdout.buffer\n"
    source += f"out.write(struct.pack('<Q', {len(greeting)}) + b{greeting!r})\n{then}"
    command = shlex.join([sys.executable, str(write(tmp_path, "port.py", source))])
    entry = check_one((), command=command, op="rms_norm")
    assert entry.verdict == verdict
    assert words in said(entry)


@pytest.mark.parametrize("command", ["true", "cat", "echo hello there", "no-such-program; true"])
def test_a_program_that_does_not_speak_it_never_passes(command):
    assert check_one((), command=command).verdict == "error"


def test_a_program_that_leaks_between_prompt_replies_meets_the_memory_limit(tmp_path):
    source = (
        "import os, time\n"
        "kept = []\n"
        "while frame := os.read(0, 8):\n"
        "    kept.append(b'x' * 2**18)\n"
        "    time.sleep(0.001)\n"
        "    os.write(1, frame)"
    )
    with contextlib.closing(Workspace()) as workspace:
        process = workspace.start([sys.executable, "-c", source], tmp_path, {}, "standard", 50)
        with pytest.raises(Stopped, match="memory limit of 50 MB"):
            list(process.exchange([[]] * 1000, 60, 0))


GRADIENTS = """import struct, sys
import numpy as np

def frames():
    while head := sys.stdin.buffer.read(8):
        yield sys.stdin.buffer.read(*struct.unpack("<Q", head))

def send(data):
    sys.stdout.buffer.write(struct.pack("<Q", len(data)) + data)
    sys.stdout.flush()

requests = frames()
op = next(requests).split()[2]
print(op.decode(), file=open("greeted", "a"))
send(b"normcheck 1 " + (b"float64" if b"backward" in op else b"none") + b"@OFFER@")
for request in requests:
    numbers, values = np.frombuffer(request), []
    for _ in range(5):
        shape = numbers[1 : 1 + int(numbers[0])].astype(int)
        value, numbers = np.split(numbers[1 + len(shape) :], [shape.prod()])
        values.append(value.reshape(shape))
    dy, x, gamma, _, eps = values
    root = np.sqrt(x.var(1, keepdims=True) + eps)
    n, g = (x - x.mean(1, keepdims=True)) / root, dy * gamma
    dx = (g - g.mean(1, keepdims=True) - n * (g * n).mean(1, keepdims=True)) / root
    send(np.r_[0, 2, dx.shape, dx.ravel(), [-1] * 5, @FURTHER@].tobytes())
"""


def check_gradients(folder, offer, further, **options):
    write(folder, "port.py", GRADIENTS.replace("@OFFER@", offer).replace("@FURTHER@", further))
    command = shlex.join([sys.executable, "port.py"])
    return check_one((), command=command, folder=folder, select="rank", **options)


@pytest.mark.parametrize(
    ("further", "verdict", "words"),
    [
        ("1, len(gamma), (dy * n).sum(0), -1", "pass", "no dbeta was judged"),
        ("-1, 1, len(gamma), dy[-1]", "fail", "the gradient of beta is overwritten"),
    ],
)
def test_an_adapter_that_offers_a_further_op_is_judged(tmp_path, further, verdict, words):
    entry = check_gradients(tmp_path, r"\nalso layer_norm_backward", further)
    assert (entry.op, entry.verdict) == ("layer_norm_backward", verdict) and words in said(entry)
    assert not any("also" in caveat for caveat in entry.caveats)


@pytest.mark.parametrize("op", [None, "layer_norm_backward"])
def test_an_adapter_is_never_greeted_with_an_op_that_it_does_not_offer(tmp_path, op):
    entry = check_gradients(tmp_path, "", "-1, -1", op=op)
    assert "it has no layer_norm" in entry.error.message
    assert (
        {"layer_norm"}
        <= set((tmp_path / "greeted").read_text().split())
        <= {"layer_norm", "rms_norm"}
    )
