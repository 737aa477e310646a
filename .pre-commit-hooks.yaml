- id: normcheck
  name: normcheck
  description: Check the ports of LayerNorm and RMSNorm among the changed files
  entry: normcheck check --changed
  language: python
  types: [text]
  # One process already uses every core, and shares its work among the files.
  require_serial: true
