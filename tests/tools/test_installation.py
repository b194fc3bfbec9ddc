"""What an installation promises. `./dev wheel` tries a whole one."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import run_script

ROOT = Path(__file__).parents[2]


def test_a_build_from_source_names_every_missing_package(tmp_path):
    shutil.copy(ROOT / "cmake/Packages.cmake", tmp_path)
    absent = "one program no-such\ntwo header no/such.h\nthree library no_such\nfour llvm bin/no\n"
    (tmp_path / "packages.txt").write_text((ROOT / "cmake/packages.txt").read_text() + absent)
    done = subprocess.run(["cmake", "-P", tmp_path / "Packages.cmake"], capture_output=True)
    assert done.returncode != 0
    assert b"sudo apt-get install one two three four\n" in done.stderr


@pytest.mark.parametrize("torch_first", [True, False])
def test_pytorch_works_beside_the_compilers_in_either_order(tmp_path, torch_first):
    ours = f"import runpy; runpy.run_path({str(ROOT / 'examples/demo.py')!r}, run_name='__main__')"
    theirs = "import torch; x = torch.ones(64, 64, requires_grad=True); (x @ x).sum().backward()"
    both = "import ttnn; y = ttnn.from_torch(x.grad, device=ttnn.open_device())"
    steps = [theirs, ours] if torch_first else [ours, theirs]
    script = tmp_path / "script.py"
    script.write_text("\n".join([*steps, both, "print(ttnn.to_torch(y + y).unique())"]))
    done = run_script(script, TILEWRIGHT_CACHE_DIR=str(tmp_path))
    assert done.stdout.endswith("tensor([256.])\n"), done.stderr
