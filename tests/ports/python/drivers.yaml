file: driver.py
run: '@PYTHON@ driver.py'
source: |
  import importlib, pathlib, sys
  import numpy as np

  parts, folder = [pathlib.Path("@PORT@").stem], pathlib.Path.cwd()
  while (folder / "__init__.py").exists():
      parts, folder = [folder.name, *parts], folder.parent
  sys.path[0] = str(folder)
  port = importlib.import_module(".".join(parts))

  eps = float(sys.argv[2])
  x, gamma, beta = np.array(sys.argv[3:], dtype=float).reshape(3, -1)
  y, d = x, len(x)
  @CALLS@
  print(*map(float, y))
call: 'if sys.argv[1] == "@NAME@": @CODE@'
fixtures:
  training_script.py:
    calls:
      layer_norm: y = port.layer_norm(x.tolist(), gamma.tolist(), beta.tolist())
      rms_norm: y = port.rms_norm(x.tolist(), gamma.tolist(), eps)
  rebinding.py:
    calls:
      rms_norm: y = port.rms_norm(x, gamma, eps)
      LayerNorm: norm = port.LayerNorm(d, eps); norm.gamma, norm.beta = gamma, beta; y = norm.forward(x)
  package/layers/norm.py:
    calls:
      RMSNorm.__call__: norm = port.RMSNorm(d, eps); norm.weight = gamma; y = norm(x)
