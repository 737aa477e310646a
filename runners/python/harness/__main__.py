"""Makes this folder a package, under a name that no module of the user's has, and starts it."""

import importlib
import sys
import types

package = sys.modules["normcheck_harness"] = types.ModuleType("normcheck_harness")
package.__path__ = [sys.path.pop(0)]
importlib.import_module("normcheck_harness.main").main()
