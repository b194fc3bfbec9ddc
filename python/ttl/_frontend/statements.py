"""Executes the statements of one call of a function.

`break`, `continue` and `return` set flags, which are variables like any other. Where a flag is
known, the statements after it are skipped; where it is not, they go into a branch.
"""

from __future__ import annotations

import ast
import functools
import importlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ttl._frontend import ir, protocols, scalars, streams, syntax
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Branch, Loop, is_catchable
from ttl._frontend.expressions import Context, Evaluator
from ttl._frontend.functions import UNSUPPORTED, Function
from ttl._frontend.managers import Manager
from ttl._frontend.patterns import Matcher
from ttl._frontend.protocols import BINARY, negation, truth
from ttl._frontend.scalars import Scalar
from ttl._frontend.scope import UNBOUND, Scope, resolve
from ttl._frontend.stand_ins import RuntimeRange, need_constants

_SKIPS = ".skips"  # The rest of this iteration, or of the function.
_BREAKS = ".breaks"  # The rest of the loop, too.
_RETURNS = ".returns"
_RESULT = ".result"


class Frame:
    def __init__(self, interpreter: Context, scope: Scope) -> None:
        self._interpreter = interpreter
        self._scope = scope
        self._evaluate = Evaluator(interpreter, scope)
        self._noted = interpreter.builder.varying.noted if interpreter.builder.varying else []
        self._noted_by_callers = len(self._noted)

    def run(self, body: list[ast.stmt] | ast.expr) -> Any:
        if isinstance(body, ast.expr):
            return self._evaluate(body)
        self._set(False, _SKIPS, _BREAKS, _RETURNS)
        self._block(body)
        if not syntax.returns_value(body):
            return None
        if isinstance(returns := self._get(_RETURNS), Scalar) and not syntax.always_returns(body):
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
            del self._noted[self._noted_by_callers :]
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

    _nonlocal = _global = _pass

    def _expr(self, node: ast.Expr) -> None:
        self._evaluate(node.value)

    def _functiondef(self, node: ast.FunctionDef) -> None:
        decorators = [self._evaluate(decorator) for decorator in node.decorator_list]
        function: Any = Function.define(node, self._scope, self._evaluate)
        for decorator in reversed(decorators):
            function = self._interpreter.call(decorator, function)
        self._interpreter.bind(self._scope, node.name, function)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            module = importlib.import_module(alias.name)
            name = alias.asname or alias.name.partition(".")[0]
            self._interpreter.bind(self._scope, name, module if alias.asname else __import__(name))

    def _importfrom(self, node: ast.ImportFrom) -> None:
        names = [alias.name for alias in node.names]
        module = __import__(node.module or "", self._scope.outer.globals, None, names, node.level)
        for alias in node.names:
            if not hasattr(module, alias.name):
                raise ImportError(f"cannot import name '{alias.name}' from '{module.__name__}'")
            value = getattr(module, alias.name)
            self._interpreter.bind(self._scope, alias.asname or alias.name, value)

    def _assign(self, node: ast.Assign) -> None:
        value = self._evaluate(node.value)
        if isinstance(value, BufferBlock) and isinstance(node.value, ast.Name):
            value = value.as_value()
        for target in node.targets:
            self._interpreter.assign(self._scope, target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value is None and isinstance(node.annotation, ast.List):
            raise ir.error(
                "an array that is declared by its annotation is not supported",
                "use a list, or the single elements of a block",
            )
        if node.value is not None:
            self._interpreter.assign(self._scope, node.target, self._evaluate(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        target = self._interpreter.place(self._scope, node.target)
        old = target.get()
        operand = self._evaluate(node.value)
        self._evaluate.at(node)
        if isinstance(old, BufferBlock) and isinstance(node.op, ast.Add):
            old.before_addition((self._scope, getattr(node.target, "id", "")))
        target.set(protocols.binary(BINARY[type(node.op)], old, operand, in_place=True))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            for part in target.elts if isinstance(target, ast.Tuple | ast.List) else [target]:
                self._interpreter.place(self._scope, part).delete()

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

    def _match(self, node: ast.Match) -> None:
        subject = self._evaluate(node.subject)

        def attempt(index: int) -> None:
            if index == len(node.cases):
                return
            case, matcher = node.cases[index], Matcher(self._evaluate)

            def bind() -> None:
                for name, value in matcher.bindings:
                    self._interpreter.bind(self._scope, name, value)

            def passes() -> Any:
                bind()
                return case.guard is None or truth(self._evaluate(case.guard))

            def run() -> None:
                if case.guard is None or not syntax.contains([case.guard], ast.NamedExpr):
                    bind()  # Here no branch has to choose them.
                self._block(case.body)

            matches = matcher.matches(case.pattern, subject)
            taken = self._evaluate.choose(matches, passes, lambda: False) if case.guard else matches
            self._when(taken, run, lambda: attempt(index + 1))

        attempt(0)

    def _failure_of(self, work: Callable[[], None], catches: bool) -> BaseException | None:
        """The exception that Python would raise in the work. Refusals and retries pass through."""
        builder = self._interpreter.builder
        try:
            with builder.catching(catches):
                work()
        except BaseException as failure:
            if not is_catchable(failure):
                raise
            builder.raise_interruption()
            return failure
        return None

    def _with(self, node: ast.With, index: int = 0) -> None:
        if index == len(node.items):
            self._block(node.body)
            return
        item, builder = node.items[index], self._interpreter.builder
        manager = Manager(self._evaluate(item.context_expr))
        value = manager.enter()

        def body() -> None:
            if item.optional_vars is not None:
                self._interpreter.assign(self._scope, item.optional_vars, value)
            self._with(node, index + 1)

        failure = self._failure_of(body, manager.may_suppress())
        failed_at = builder.location
        self._evaluate.at(item.context_expr)  # The release belongs to the line that acquired.
        if not manager.leave(failure) and failure:
            builder.location = failed_at
            raise failure

    def _handle(self, node: ast.Try) -> None:
        """All of the statement but its `finally`."""
        failure = self._failure_of(lambda: self._block(node.body), bool(node.handlers))
        if failure is None:
            self._block(node.orelse)
            return
        failed_at = self._interpreter.builder.location
        for handler in node.handlers:
            if handler.type is None or isinstance(failure, self._evaluate(handler.type)):
                break
        else:
            self._interpreter.builder.location = failed_at
            raise failure
        if handler.name:
            self._interpreter.bind(self._scope, handler.name, failure)
        self._interpreter.handling.append(failure)
        try:
            self._block(handler.body)
        finally:
            self._interpreter.handling.pop()
        if handler.name:
            self._interpreter.bind(self._scope, handler.name, UNBOUND)

    def _try(self, node: ast.Try) -> None:
        jumps = syntax.contains(node.finalbody, ast.Return, ast.Break, ast.Continue)
        failure = self._failure_of(lambda: self._handle(node), jumps)
        failed_at = self._interpreter.builder.location
        if node.finalbody:
            pending = {flag: self._scope.variables[flag] for flag in (_SKIPS, _BREAKS, _RETURNS)}
            self._set(False, *pending)
            self._block(node.finalbody)
            if jumps and self._get(_SKIPS):  # It replaces whatever was under way.
                return
            self._scope.variables |= pending
        if failure is not None:
            self._interpreter.builder.location = failed_at
            raise failure

    def _assert(self, node: ast.Assert) -> None:
        holds = truth(self._evaluate(node.test))
        if self._interpreter.builder.catchers and not holds:
            raise AssertionError(*self._evaluate.each([node.msg] if node.msg else []))
        reason = f": {node.msg.value!s}" if isinstance(node.msg, ast.Constant) else ""
        self._fail_unless(holds, node, f"the assertion '{ast.unparse(node.test)}' fails{reason}")

    def _raise(self, node: ast.Raise) -> None:
        interpreter = self._interpreter
        if not interpreter.builder.catchers:
            raised = ast.unparse(node.exc) if node.exc else "an exception"
            self._fail_unless(False, node, f"the kernel raises {raised}")
            return
        if node.exc is None and not interpreter.handling:
            raise RuntimeError("No active exception to reraise")
        failure = self._evaluate(node.exc) if node.exc else interpreter.handling[-1]
        failure = interpreter.call(failure) if isinstance(failure, type) else failure
        if node.cause:
            raise failure from self._evaluate(node.cause)
        self._evaluate.at(node)
        raise failure

    def _fail_unless(self, holds: Scalar | bool, node: ast.stmt, message: str) -> None:
        """Fails at compile time if the kernel cannot avoid it, and otherwise at run time."""
        self._evaluate.at(node)
        scalars.check(holds, 1, 1, message.replace("{}", "{ }"))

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

    def _unroll(
        self, node: ast.For, items: Any, iteration: Callable[[Any], None], since: int
    ) -> None:
        """`since` is when the evaluation of `items` began."""
        stream = protocols.iterate(items)
        for item in stream:
            self._unless(_BREAKS, functools.partial(iteration, item))
            self._evaluate.at(node.iter)
            breaks = self._get(_BREAKS)
            # Taking one item too many from an older iterator would be visible after the loop.
            if breaks is True or (stream.since < since and breaks):
                return

    def _emit_loop(
        self, node: ast.For | ast.While, loop: Loop, iteration: Callable[[], None]
    ) -> None:
        assigned = syntax.assigned_names([node]) & self._scope.names
        ends_early = isinstance(node, ast.While) or syntax.leaves_loop(node.body)
        if ends_early:
            assigned |= {_BREAKS, _RETURNS} if syntax.contains(node.body, ast.Return) else {_BREAKS}

        def body() -> None:
            self._unless(_BREAKS, iteration)
            self._evaluate.at(node)
            if ends_early:
                ir.builder().effect("ttl.exit_if", [scalars.bool_value(self._get(_BREAKS))])

        loop.run(self._scope, assigned, body)

    def _can_stay_a_loop(self, node: ast.For | ast.While, key: Hashable) -> bool:
        return key not in self._interpreter.decisions.unrolled and not syntax.returns_value(
            node.body
        )

    def _for(self, node: ast.For) -> None:
        since = streams.now()
        items = self._evaluate(node.iter)
        key = self._interpreter.key_of(node)

        def iteration(item: Any) -> None:
            self._interpreter.assign(self._scope, node.target, item)
            self._block(node.body)

        if isinstance(items, RuntimeRange) or (
            isinstance(items, range) and len(items[:2]) == 2 and self._can_stay_a_loop(node, key)
        ):
            self._for_range(node, key, items, iteration)
        else:
            self._unroll(node, items, iteration, since)
        self._finish_loop(node)

    def _for_range(
        self,
        node: ast.For,
        key: Hashable,
        items: range | RuntimeRange,
        iteration: Callable[[Any], None],
    ) -> None:
        start, stop, step = items.start, items.stop, items.step
        if syntax.returns_value(node.body):
            need_constants([items])  # Only an unrolled loop can return a value.
        if isinstance(step, Scalar):
            failure = "a step that is not constant must be positive, and is {}"
            scalars.check_as_python(step, 1, ir.INT_MAX, failure, ValueError)
        elif step == 0:
            raise ValueError("the step of a range must not be zero")
        backwards = not isinstance(step, Scalar) and step < 0
        bounds = (-start, -stop, -step) if backwards else (start, stop, step)
        loop = Loop(key, self._interpreter.decisions, *bounds)
        self._emit_loop(node, loop, lambda: iteration(-loop.index if backwards else loop.index))

    def _while(self, node: ast.While) -> None:
        def iteration() -> None:
            condition = self._evaluate(node.test)
            self._when(condition, lambda: self._block(node.body), lambda: self._set(True, _BREAKS))

        key = self._interpreter.key_of(node)
        if node.orelse:
            while not self._get(_BREAKS) and truth(self._evaluate(node.test)):
                self._unless(_BREAKS, lambda: self._block(node.body))
        elif self._can_stay_a_loop(node, key):
            self._emit_loop(
                node, Loop(key, self._interpreter.decisions, 0, ir.INT_MAX, 1), iteration
            )
            scalars.check(
                self._get(_BREAKS), 1, 1, "this loop does not end within 2**31 iterations"
            )
        else:
            while not self._get(_BREAKS):
                self._interpreter.step()
                self._unless(_BREAKS, iteration)
        self._finish_loop(node)
