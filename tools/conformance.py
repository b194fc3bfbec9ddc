"""Runs the examples and tests of a TT-Lang checkout, and compares them with the known exceptions.

A case is a script, or one test of a file. It must pass unless tests/outside/conformance.toml lists
it, and what is listed must still behave as it says. docs/reference/compatibility.md quotes the
totals.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

EXCEPTIONS = Path(__file__).parents[1] / "tests/outside/conformance.toml"
SECONDS_FOR_A_FILE = 1800


class Case(NamedTuple):
    name: str
    outcome: str  # passes, fails, skips, does not load, crashes or hangs.
    output: str


def files_of(checkout: Path) -> list[str]:
    """The `metal` folders hold no TT-Lang, and need tt-metal's own tree."""
    patterns = ["examples/**/*.py", "test/python/test_*.py", "test/python/pipe/test_*.py"]
    return [
        path.relative_to(checkout).as_posix()
        for pattern in patterns
        for path in sorted(checkout.glob(pattern))
        if path.name != "__init__.py" and path.parent.name != "metal"
    ]


def matches(name: str, patterns: list[str]) -> bool:
    """Only `*` is special: brackets are part of tests' names."""
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in patterns)


def cases_in(file: str, report: Path) -> list[Case]:
    cases = []
    for test in ElementTree.parse(report).iter("testcase"):
        problem = next((each for each in test if each.tag in ("failure", "error", "skipped")), None)
        output = "" if problem is None else f"{problem.get('message')}\n{problem.text}"
        if not test.get("classname"):
            cases.append(Case(file, "does not load", output))
            continue
        owner = test.get("classname", "").rpartition(Path(file).stem)[2].lstrip(".")
        name = "::".join(filter(None, [file, owner, test.get("name")]))
        outcome = "passes" if problem is None else "skips" if problem.tag == "skipped" else "fails"
        cases.append(Case(name, outcome, output))
    return cases


def run_file(checkout: Path, file: str, chip: str) -> list[Case]:
    text = (checkout / file).read_text(encoding="utf-8")
    has_tests = file.startswith("test/") or re.search(r"^@pytest\.mark", text, re.MULTILINE)
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        command = [str(Path(sys.executable).with_name("tilewright")), "run"]
        if has_tests:
            command = [sys.executable, "-m", "pytest", "--runxfail", "-p", "no:cacheprovider"]
            # The checkout's own settings would put its `ttl` on the path.
            command += ["-c", os.devnull, f"--rootdir={checkout}", f"--junitxml={report}"]
        variables = {"TILEWRIGHT_CHIP": chip, "TTLANG_HAS_DEVICE": "1"}
        try:
            done = subprocess.run(
                [*command, checkout / file],
                cwd=scratch,
                env=os.environ | variables | {"PYTHONDONTWRITEBYTECODE": "1"},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS_FOR_A_FILE,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return [Case(file, "hangs", "")]
        if done.returncode < 0 or (has_tests and not report.exists()):
            return [Case(file, "crashes", done.stdout)]
        if has_tests:
            return cases_in(file, report)
        return [Case(file, "fails" if done.returncode else "passes", done.stdout)]


def surprises(cases: list[Case], exceptions: list[dict[str, Any]]) -> list[str]:
    found = []
    for case in cases:
        entry = next((each for each in exceptions if matches(case.name, each["cases"])), {})
        expected, phrase = entry.get("outcome", "passes"), entry.get("says", "")
        last_lines = "".join(f"\n    {line}" for line in case.output.strip().splitlines()[-6:])
        if case.outcome != expected:
            found.append(f"{case.name} {case.outcome}, but the list says: {expected}{last_lines}")
        elif phrase not in case.output:
            found.append(f"{case.name} does not say {phrase!r}{last_lines}")
    return found


def print_totals(cases: list[Case], exceptions: list[dict[str, Any]]) -> None:
    for entry in exceptions:
        if count := sum(matches(case.name, entry["cases"]) for case in cases):
            print(f"{count:5} {entry['outcome']}: {entry['reason']}")
    for folder in ("examples", "test"):
        outcomes = Counter(case.outcome for case in cases if case.name.startswith(f"{folder}/"))
        unloaded = outcomes.pop("does not load", 0)
        print(
            f"{folder}/: {outcomes['passes']} of {outcomes.total()} cases pass; "
            f"{unloaded} files do not load"
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("files", nargs="*", metavar="FILE", help="only these; * is a wildcard")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--exceptions", type=Path, default=EXCEPTIONS, metavar="LIST")
    flags = parser.parse_args()
    checkout = flags.checkout.absolute()
    files = [file for file in files_of(checkout) if matches(file, flags.files or ["*"])]
    if not files:
        parser.error(f"'{flags.checkout}' has no such examples or tests of TT-Lang")
    listed = tomllib.loads(flags.exceptions.read_text(encoding="utf-8"))
    exceptions = listed["exception"]

    def run(file: str) -> list[Case]:
        chip = "blackhole" if matches(file, listed.get("blackhole", [])) else "wormhole"
        cases = run_file(checkout, file, chip)
        passed = sum(case.outcome == "passes" for case in cases)
        print(f"{file}: {passed} of {len(cases)}", file=sys.stderr, flush=True)
        return cases

    with ThreadPoolExecutor(flags.jobs) as pool:
        cases = [case for found in pool.map(run, files) for case in found]
    problems = surprises(cases, exceptions)
    if not flags.files:
        problems += [
            f"the list has {pattern}, and the checkout has no such case"
            for entry in exceptions
            for pattern in entry["cases"]
            if not any(matches(case.name, [pattern]) for case in cases)
        ]
    print_totals(cases, exceptions)
    print(*problems, f"{len(problems)} differences from the list of exceptions", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
