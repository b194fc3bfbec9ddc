# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import shutil
import subprocess

import lit.formats

build = lit_config.params["build"]
llvm_config = shutil.which("llvm-config-22") or "llvm-config"
llvm = subprocess.check_output([llvm_config, "--prefix"], text=True).strip()
tools = [f"{build}/bin", f"{llvm}/bin", f"{llvm}/libexec/llvm"]

config.name = "tilewright"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "lit")
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
