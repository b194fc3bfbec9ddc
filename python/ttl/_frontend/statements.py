"""Executes the statements of one call of a function.

`break`, `continue` and `return` set flags, which are variables like any other. Where a flag is
known, the statements after it are skipped; where it is not, they go into a branch.
"""

from __future__ import annotations

import ast
import contextlib
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ttl._frontend import ir, scalars, source
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Branch, Loop
from ttl._frontend.expressions import BINARY, Evaluator, RuntimeRange, negation, truth
from ttl._frontend.scalars import Scalar
from ttl._frontend.scope import UNBOUND, Scope, resolve

if TYPE_CHECKING:
    from ttl._frontend.interpreter import Interpreter

_SKIPS = ".skips"  # The rest of this iteration, or of the function.
_BREAKS = ".breaks"  # The rest of the loop, too.
_RETURNS = ".returns"
_RESULT = ".result"

UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.Try: "try",
    ast.TryStar: "try",
    ast.Match: "match",
    ast.ClassDef: "class",
    ast.Global: "global",
    ast.Import: "import",
    ast.ImportFrom: "import",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
    ast.AsyncFunctionDef: "async",
}


class Frame:
    def __init__(self, interpreter: Interpreter, scope: Scope) -> None:
        self._interpreter = interpreter
        self._scope = scope
        self._evaluate = Evaluator(interpreter, scope)

    def run(self, body: list[ast.stmt] | ast.expr) -> Any:
        if isinstance(body, ast.expr):
            return self._evaluate(body)
        self._set(False, _SKIPS, _BREAKS, _RETURNS)
        self._block(body)
        if not any(isinstance(node, ast.Return) and node.value for node in source.own_nodes(body)):
            return None
        if isinstance(returns := self._get(_RETURNS), Scalar) and not _always_returns(body):
            returns.needs_constant()
        result = self._get(_RESULT)
        return None if result is UNBOUND else result

    def _get(self, flag: str) -> Any:
        return resolve(self._scope.variables.get(flag, UNBOUND))

    def _set(self, value: Any, *flags: str) -> None:
        self._scope.variables.update(dict.fromkeys(flags, value))

    def _when(
        self, condition: Any, then: Callable[[], None], otherwise: Callable[[], None] = lambda: None
    ) -> None:
        holds = truth(condition)
        if isinstance(holds, Scalar):
            Branch(holds).run(self._scope, then, otherwise)
        elif holds:
            then()
        else:
            otherwise()

    def _unless(self, flag: str, body: Callable[[], None]) -> None:
        def guarded() -> None:
            self._set(False, _SKIPS, _BREAKS, _RETURNS)
            body()

        self._when(negation(self._get(flag)), guarded)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for index, statement in enumerate(statements):
            if self._get(_SKIPS) is not False:
                self._unless(_SKIPS, lambda rest=statements[index:]: self._block(rest))  # type: ignore[misc]
                return
            self._evaluate.at(statement)
            self._interpreter.step()
            if isinstance(statement, ast.If) and self._if_that_leaves(
                statement, statements[index + 1 :]
            ):
                return
            kind = type(statement)
            method = getattr(self, f"_{kind.__name__.lower()}", None)
            if method is None:
                name = UNSUPPORTED.get(kind, kind.__name__.lower())
                raise ir.error(f"a '{name}' statement is not supported in a kernel")
            method(statement)

    def _pass(self, node: ast.stmt) -> None:
        pass

    _nonlocal = _pass

    def _expr(self, node: ast.Expr) -> None:
        self._evaluate(node.value)

    def _functiondef(self, node: ast.FunctionDef) -> None:
        function: Any = self._interpreter.define(node, self._scope)
        for decorator in reversed(node.decorator_list):
            function = self._interpreter.call(decorator, self._evaluate(decorator), [function], {})
        self._interpreter.bind(self._scope, node.name, function)

    def _assign(self, node: ast.Assign) -> None:
        value = self._evaluate(node.value)
        if isinstance(value, BufferBlock) and isinstance(node.value, ast.Name):
            value = value.as_value()
        for target in node.targets:
            self._interpreter.assign(self._scope, target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self._interpreter.assign(self._scope, node.target, self._evaluate(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        target = self._interpreter.place(self._scope, node.target)
        old = target.get()
        operand = self._evaluate(node.value)
        self._evaluate.at(node)
        if isinstance(old, list | dict | set):
            self._interpreter.effects.before_change(old)
        if isinstance(old, BufferBlock) and isinstance(node.op, ast.Add):
            old.before_addition((self._scope, getattr(node.target, "id", "")))
        target.set(getattr(operator, f"__i{BINARY[type(node.op)]}__")(old, operand))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            self._interpreter.place(self._scope, target).delete()

    def _if(self, node: ast.If) -> None:
        condition = self._evaluate(node.test)
        self._when(condition, lambda: self._block(node.body), lambda: self._block(node.orelse))

    def _if_that_leaves(self, node: ast.If, rest: Sequence[ast.stmt]) -> bool:
        """If an arm ends by jumping away, the statements after the branch belong to the other."""
        leaves = [
            bool(arm) and isinstance(arm[-1], ast.Return | ast.Break | ast.Continue)
            for arm in (node.body, node.orelse)
        ]
        if any(leaves):
            then, otherwise = (
                [*arm, *([] if jumps else rest)]
                for arm, jumps in zip((node.body, node.orelse), leaves, strict=True)
            )
            self._when(
                self._evaluate(node.test), lambda: self._block(then), lambda: self._block(otherwise)
            )
        return any(leaves)

    def _with(self, node: ast.With) -> None:
        with contextlib.ExitStack() as stack:
            for item in node.items:
                manager = self._evaluate(item.context_expr)
                value = stack.enter_context(manager)
                # The release belongs to the line that acquired.
                stack.push(lambda kind, *_, at=item.context_expr: self._leave(kind, at))
                if item.optional_vars is not None:
                    self._interpreter.assign(self._scope, item.optional_vars, value)
            self._block(node.body)

    def _leave(self, failure: object, node: ast.expr) -> None:
        if failure is None:
            self._evaluate.at(node)

    def _fail_unless(self, condition: Any, node: ast.stmt, message: str) -> None:
        """At once if the kernel cannot avoid it; otherwise when it gets there."""
        holds = truth(condition)
        self._evaluate.at(node)
        scalars.check(holds, 1, 1, message.replace("{}", "{ }"))

    def _assert(self, node: ast.Assert) -> None:
        reason = f": {node.msg.value!s}" if isinstance(node.msg, ast.Constant) else ""
        message = f"the assertion '{ast.unparse(node.test)}' fails{reason}"
        self._fail_unless(self._evaluate(node.test), node, message)

    def _raise(self, node: ast.Raise) -> None:
        raised = ast.unparse(node.exc) if node.exc else "an exception"
        self._fail_unless(False, node, f"the kernel raises {raised}")

    def _return(self, node: ast.Return) -> None:
        self._set(node.value and self._evaluate(node.value), _RESULT)
        self._set(True, _SKIPS, _BREAKS, _RETURNS)

    def _break(self, node: ast.Break) -> None:
        self._set(True, _SKIPS, _BREAKS)

    def _continue(self, node: ast.Continue) -> None:
        self._set(True, _SKIPS)

    def _finish_loop(self, node: ast.For | ast.While) -> None:
        self._set(False, _SKIPS)
        if node.orelse:
            broke = self._get(_BREAKS)
            self._set(self._get(_RETURNS), _SKIPS, _BREAKS)
            self._when(
                negation(broke), lambda: self._unless(_SKIPS, lambda: self._block(node.orelse))
            )
        else:
            self._set(self._get(_RETURNS), _SKIPS, _BREAKS)

    def _unroll(self, iterations: Iterator[Callable[[], None]]) -> None:
        for iteration in iterations:
            self._unless(_BREAKS, iteration)
            if self._get(_BREAKS) is True:
                return

    def _keep(self, node: ast.For | ast.While, loop: Loop, iteration: Callable[[], None]) -> None:
        assigned = source.assigned_names([node]) & self._scope.names
        ends_early = isinstance(node, ast.While) or _leaves_loop(node.body)
        if ends_early:
            assigned |= {_BREAKS, _RETURNS} if source.contains(node.body, ast.Return) else {_BREAKS}

        def body() -> None:
            self._unless(_BREAKS, iteration)
            self._evaluate.at(node)
            if ends_early:
                ir.builder().effect("ttl.exit_if", [scalars.bool_value(self._get(_BREAKS))])

        loop.run(self._scope, assigned, body)

    def _can_keep(self, node: ast.For | ast.While, key: Hashable) -> bool:
        returns_value = any(
            isinstance(x, ast.Return) and x.value for x in source.own_nodes(node.body)
        )
        return key not in self._interpreter.decisions.unrolled and not returns_value

    def _for(self, node: ast.For) -> None:
        items = self._evaluate(node.iter)
        key = self._interpreter.key_of(node)

        def iteration(item: Any) -> Callable[[], None]:
            def run() -> None:
                self._interpreter.assign(self._scope, node.target, item)
                self._block(node.body)

            return run

        if isinstance(items, RuntimeRange) or (
            isinstance(items, range) and len(items[:2]) == 2 and self._can_keep(node, key)
        ):
            self._for_range(node, key, items, iteration)
        else:
            self._unroll(map(iteration, self._interpreter.iterate(items)))
        self._finish_loop(node)

    def _for_range(
        self,
        node: ast.For,
        key: Hashable,
        items: range | RuntimeRange,
        iteration: Callable[[Any], Callable[[], None]],
    ) -> None:
        start, stop, step = items.start, items.stop, items.step
        if any(isinstance(x, ast.Return) and x.value for x in source.own_nodes(node.body)):
            iter(items)  # Only an unrolled loop can return a value.
        if isinstance(step, Scalar):
            scalars.check(
                step, 1, ir.INT_MAX, "a step that is not constant must be positive, and is {}"
            )
        elif step == 0:
            raise ir.error("the step of a range must not be zero")
        backwards = not isinstance(step, Scalar) and step < 0
        bounds = (-start, -stop, -step) if backwards else (start, stop, step)
        loop = Loop(key, self._interpreter.decisions, *bounds)
        self._keep(node, loop, lambda: iteration(-loop.index if backwards else loop.index)())

    def _while(self, node: ast.While) -> None:
        def iteration() -> None:
            condition = self._evaluate(node.test)
            self._when(condition, lambda: self._block(node.body), lambda: self._set(True, _BREAKS))

        if node.orelse:
            raise ir.error("'else' on a while loop is not supported in a kernel")
        key = self._interpreter.key_of(node)
        if self._can_keep(node, key):
            self._keep(node, Loop(key, self._interpreter.decisions, 0, ir.INT_MAX, 1), iteration)
            scalars.check(
                self._get(_BREAKS), 1, 1, "this loop does not end within 2**31 iterations"
            )
        else:
            while not self._get(_BREAKS):
                self._interpreter.step()
                self._unless(_BREAKS, iteration)
        self._finish_loop(node)


def _leaves_loop(body: list[ast.stmt]) -> bool:
    """Whether it holds a return, or a break that is not an inner loop's."""
    for statement in body:
        if isinstance(statement, ast.Break) or source.contains([statement], ast.Return):
            return True
        if isinstance(statement, ast.For | ast.While):
            inner = statement.orelse
        elif isinstance(statement, ast.If | ast.With):
            inner = statement.body + getattr(statement, "orelse", [])
        else:
            continue
        if _leaves_loop(inner):
            return True
    return False


def _always_returns(body: list[ast.stmt]) -> bool:
    match body[-1:]:
        case [ast.If(body=then, orelse=otherwise)]:
            return _always_returns(then) and _always_returns(otherwise)
        case [ast.With(body=inner)]:
            return _always_returns(inner)
    return bool(body) and isinstance(body[-1], ast.Return | ast.Raise)
