"""usage: run.py BIN guarantees|demo|latency [-k WORD]...    (BIN holds the built programs)"""
import importlib
import os
import signal
import sys
import unittest
from pathlib import Path

SUITES = {"guarantees": ["admission_test", "shedding_test", "workload_test", "outage_test"],
          "demo": ["demo_test"]}

os.environ["HEADROOM_BIN"] = str(Path(sys.argv[1]).resolve())
for folder in ["tools/peers", "tests/support"]:
    sys.path.append(str(Path(__file__).resolve().parents[3] / folder))
signal.signal(signal.SIGTERM, signal.default_int_handler)
if sys.argv[2] == "latency":
    importlib.import_module("latency").main()
else:
    unittest.main(module=None, warnings="ignore",
                  argv=[sys.argv[0], "-v", *sys.argv[3:], *SUITES[sys.argv[2]]])
