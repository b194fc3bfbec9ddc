"""Errors and warnings carry their parts as attributes, whichever side has made them."""

import copy
import dataclasses
import inspect
import pickle
import statistics

import pytest

import tilewright
import ttl
import ttnn
from harness import data, evaluate, run_kernel, upload
from tilewright import Location, Note, _checks, _errors

X = data((2, 2))
PLACE, OTHER = Location("kernel.py", 3, 5, 9), Location("kernel.py", 1)


def line_of(marker):
    """The number of the line of the calling test that ends in `# marker`."""
    lines, first = inspect.getsourcelines(inspect.currentframe().f_back)
    return next(first + i for i, line in enumerate(lines) if line.endswith(f"# {marker}\n"))


def parts(error):
    return type(error), str(error), error.message, error.location, error.notes, error.hint


def assert_survives_copying(error):
    for twin in (pickle.loads(pickle.dumps(error)), copy.copy(error)):
        assert (parts(twin), twin.check) == (parts(error), error.check)


def test_an_error_made_from_text_alone():
    error = tilewright.Error("broken")
    assert parts(error) == (tilewright.Error, "broken", "broken", None, (), "")
    assert error.check is None
    assert_survives_copying(error)


@pytest.mark.parametrize("kind", [tilewright.Error, *tilewright.Error.__subclasses__()])
def test_each_kind_keeps_its_parts(kind):
    error = kind.at(PLACE, "broken", "mend it", [(OTHER, "since here"), (None, "also")])
    assert str(error) == (
        "kernel.py:3:5: error: broken\nkernel.py:1: note: since here\nnote: also\nhint: mend it"
    )
    assert (error.message, error.location, error.hint) == ("broken", PLACE, "mend it")
    assert error.notes == (Note(OTHER, "since here"), Note(None, "also"))
    assert_survives_copying(error)


def test_an_error_of_the_front_end():
    with pytest.raises(tilewright.Error) as caught:
        evaluate(lambda a, b: a + b, X, data((1, 2)))  # sum
    error = caught.value
    assert error.message == "shape mismatch: the operands of 'add' have shapes (2, 2) and (1, 2)"
    assert error.location == Location(__file__, line_of("sum"), 31, 36)
    assert "ttl.block.broadcast" in error.hint
    assert (error.notes, error.check) == ((), None)


def test_a_python_exception_in_a_kernel():
    with pytest.raises(tilewright.Error) as caught:
        evaluate(lambda a: {}["absent"], X)  # lookup
    assert caught.value.message == "KeyError: 'absent'"
    assert caught.value.location.line == line_of("lookup")


def test_the_note_about_missing_source(device):
    namespace = {"ttl": ttl}
    text = "def body(a):\n    ttl.make_dfb(a.dtype, shape=(0, 1))\n"
    exec(compile(text, "<unsaved>", "exec"), namespace)
    with pytest.raises(tilewright.Error) as caught:
        ttl.operation(grid=(1, 1))(namespace["body"])(upload(X, device))
    [note] = caught.value.notes
    assert note.location is None
    assert note.message.startswith("the source of 'body' is missing")
    assert str(caught.value).endswith(f"\nnote: {note.message}")
    assert caught.value.message.startswith("shape must have")
    assert_survives_copying(caught.value)


def test_only_the_users_frames_count_as_the_place_of_a_failure():
    @dataclasses.dataclass(frozen=True)
    class Frozen:
        size: int

    for fail in (lambda: statistics.mean([]), lambda: setattr(Frozen(1), "size", 2)):  # both
        with pytest.raises((ValueError, AttributeError)) as caught:
            fail()
        assert _errors.failure_location(caught.value) == Location(__file__, line_of("both"))


def test_an_error_of_the_compiler():
    def body(feed, out):
        block = feed.wait()
        block.pop()  # pop
        out.reserve().store(block)  # use

    with pytest.raises(tilewright.Error) as caught:
        run_kernel(body, [[X]], (2, 2))
    error = caught.value
    assert error.location[:2] == (__file__, line_of("use"))
    assert line_of("pop") in [note.location.line for note in error.notes]
    assert f"error: {error.message}" in str(error)
    assert_survives_copying(error)


def test_an_error_of_the_library(device):
    with pytest.raises(tilewright.Error) as caught:
        ttnn.matmul(upload(X, device), upload(data((1, 2)), device))  # call
    assert caught.value.location[:2] == (__file__, line_of("call"))
    assert f"error: {caught.value.message}" in str(caught.value)


def test_a_check_that_is_an_error():
    with tilewright.checks(card="error"), pytest.raises(tilewright.Error) as caught:
        _checks.report("card", "found", "mend it", PLACE, [(OTHER, "since here")])
    assert parts(caught.value)[2:] == ("found", PLACE, (Note(OTHER, "since here"),), "mend it")
    assert caught.value.check == "card"
    assert_survives_copying(caught.value)


def test_a_check_that_is_a_warning():
    with pytest.warns(tilewright.CheckWarning) as caught:
        _checks.report("card", "found", "mend it", PLACE, [(OTHER, "since here")])
    warning = caught[0].message
    assert parts(warning)[2:] == ("found", PLACE, (Note(OTHER, "since here"),), "mend it")
    assert (warning.location.column, warning.check) == (5, "card")
    assert_survives_copying(warning)
