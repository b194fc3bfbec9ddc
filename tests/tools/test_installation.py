"""What an installation promises. `./dev wheel` tries a whole one."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import run_script

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("system", "commands"),
    [
        ("debian 12 bookworm", ["sudo apt-get install one two three\n"]),
        (
            "ubuntu 24.04 noble",
            ["/noble/ llvm-toolchain-noble-22 main'", "install one two three\n"],
        ),
        ("ubuntu 22.04 jammy", ["conda-forge clangxx=22 lld=22 ", " uno dos tres\n"]),
        ("rhel 9.4 plow", ["conda-forge clangxx=22 lld=22 ", "conda activate tilewright\n"]),
    ],
)
def test_a_build_from_source_gives_the_commands_for_what_is_missing(tmp_path, system, commands):
    host = ROOT / "src/support/host"
    shutil.copy(host / "Packages.cmake", tmp_path)
    absent = "one uno header no/such.h\ntwo dos library no_such\nthree tres llvm bin/no\n"
    (tmp_path / "packages.txt").write_text((host / "packages.txt").read_text() + absent)
    (tmp_path / "etc").mkdir()
    release = "ID={}\nVERSION_ID={}\nVERSION_CODENAME={}\n".format(*system.split())
    (tmp_path / "etc/os-release").write_text(release)
    command = ["cmake", f"-DCMAKE_SYSROOT={tmp_path}", "-P", tmp_path / "Packages.cmake"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert [each for each in commands if each not in done.stderr] == []


@pytest.mark.parametrize("torch_first", [True, False])
@pytest.mark.slow
def test_pytorch_works_beside_the_compilers_in_either_order(tmp_path, torch_first):
    ours = f"import runpy; runpy.run_path({str(ROOT / 'examples/demo.py')!r}, run_name='__main__')"
    theirs = "import torch; x = torch.ones(64, 64, requires_grad=True); (x @ x).sum().backward()"
    both = "import ttnn; y = ttnn.from_torch(x.grad, device=ttnn.open_device())"
    steps = [theirs, ours] if torch_first else [ours, theirs]
    script = tmp_path / "script.py"
    script.write_text("\n".join([*steps, both, "print(ttnn.to_torch(y + y).unique())"]))
    done = run_script(script, TILEWRIGHT_CACHE_DIR=str(tmp_path))
    assert done.stdout.endswith("tensor([256.])\n"), done.stderr
