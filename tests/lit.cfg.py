# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import subprocess

import lit.formats

build = lit_config.params["build"]
llvm_tools = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()

config.name = "tilewright"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "lit")
config.environment["PATH"] = os.pathsep.join([f"{build}/bin", llvm_tools, os.environ["PATH"]])
