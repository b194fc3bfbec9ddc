"""`./dev conformance`, on a checkout of a few lines."""

from pathlib import Path

import pytest

from harness import run_script

TOOL = Path(__file__).parents[2] / "tools/conformance.py"
TESTS = """import pytest
class TestSums:
    @pytest.mark.parametrize("n", [1, 2])
    def test_one(self, n):
        assert n == 1, "too large"
"""


@pytest.mark.parametrize(
    ("cases", "says", "difference"),
    [
        ('"*::TestSums::test_one[2]"', "too large", None),
        ('"*::test_one[2]"', "too small", "does not say 'too small'"),
        ('"*::test_one[*]"', "", "test_one[1] passes, but the list says: fails"),
        ("", "", "test_one[2] fails, but the list says: passes"),
        ('"*::test_one[2]", "gone.py"', "", "the list has gone.py"),
    ],
)
def test_any_difference_from_the_list_fails(tmp_path, cases, says, difference):
    for name, text in [("examples/a.py", "import ttl"), ("test/python/test_b.py", TESTS)]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    listed = tmp_path / "list.toml"
    listed.write_text(
        f'[[exception]]\ncases = [{cases}]\noutcome = "fails"\nsays = "{says}"\nreason = "Why"'
    )
    run = run_script(TOOL, tmp_path, "--exceptions", listed)
    assert "examples/: 1 of 1 cases pass" in run.stdout
    assert "test/: 1 of 2 cases pass" in run.stdout
    assert run.returncode == bool(difference)
    assert (difference or "0 differences") in run.stdout
