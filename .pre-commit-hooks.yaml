- id: normcheck
  name: normcheck
  description: Check the ports of LayerNorm and RMSNorm that the changed files may affect
  entry: normcheck check --changed
  language: python
  # A commit that only removes files passes none, and may have removed a port or its header.
  always_run: true
  # One process already uses every core, and shares its work among the files.
  require_serial: true
