"""The `oj` command, with its check for updates turned off."""

import importlib

vars(importlib.import_module("onlinejudge_command.update_checking"))["run"] = lambda: True
importlib.import_module("onlinejudge_command.main").main()
