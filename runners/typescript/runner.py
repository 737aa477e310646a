"""TypeScript runs as JavaScript does, with its types erased."""

from ..javascript.runner import NodeRunner

RUNNER = NodeRunner
