"""A file's own launches are found however they are spaced."""

import pytest
from normcheck.runners.c_family.dialects import CUDA
from normcheck.runners.cuda.launches import _launches_in


@pytest.mark.parametrize("launch", ["<<<1, 2>>>", "<< <1, 2 >> >", "< < <1, 2> > >"])
def test_a_launch_is_found(launch):
    root = CUDA.parse(f"void run() {{ int n = 1 << 4; kernel{launch}(n); }}".encode())
    assert [call.text.decode() for call in _launches_in(root)] == [f"kernel{launch}(n)"]
