"""Rewrites a function's syntax tree, so that its conditions may be per-sample values.

The code stays in its own frame and on its own lines. An `if` becomes

    if flow.enter(1, test, lambda: (assigned, variables), jumps): body
    if flow.switch(1): orelse
    if flow.leave(1): return flow.result

Nested functions are left as they are, to be converted if they are called.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

# The names under which converted code finds its helpers and its Flow.
HELPERS, FLOW = "_godali_helpers", "_godali_flow"

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.While)


def _walk(nodes: Iterable[ast.AST], opaque: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """Visits the nodes of this scope, but not what the opaque kinds contain."""
    unvisited = list(nodes)
    while unvisited:
        yield (node := unvisited.pop())
        if not isinstance(node, _SCOPES + opaque):
            unvisited += ast.iter_child_nodes(node)


def _has(nodes: Iterable[ast.AST], kind: Any, opaque: tuple[type, ...] = ()) -> bool:
    return any(isinstance(node, kind) for node in _walk(nodes, opaque))


def _assigned(statement: ast.If) -> set[str]:
    names = set()
    for node in _walk(statement.body + statement.orelse, _COMPREHENSIONS):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
    return names


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _member(owner: str, name: str) -> ast.Attribute:
    return ast.Attribute(_name(owner), name, ast.Load())


def _call(owner: str, name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_member(owner, name), list(arguments), [])


def _lazy(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)


def _return_if(test: ast.expr) -> ast.If:
    return ast.If(test, [ast.Return(_member(FLOW, "result"))], [])


def _on_first_line(new: Any, old: Any) -> Any:
    """Keeps what is new from being reported at the last line of a long statement."""
    ast.copy_location(new, old)
    if old.end_lineno != old.lineno:
        new.end_lineno, new.end_col_offset = old.lineno, old.col_offset
    return new


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef, has_class: bool) -> None:
        statements = [node for node in _walk(function.body) if isinstance(node, ast.If)]
        self._conditional = set().union(*map(_assigned, statements))
        parameters = function.args.posonlyargs + function.args.args
        self._instance = parameters[0].arg if parameters and has_class else None
        self._count = 0
        self.declarations: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _SCOPES):
            return node
        new = super().visit(node)
        for one in new if isinstance(new, list) else [new]:
            if one is not node:
                _on_first_line(one, node)
        return new

    def generic_visit(self, node: ast.AST) -> Any:
        blocks = {
            field: statements
            for field, statements in ast.iter_fields(node)
            if isinstance(statements, list) and statements and isinstance(statements[0], ast.stmt)
        }
        returns = _has(blocks.get("body", ()), ast.Return)
        for field in blocks:
            setattr(node, field, [])
        super().generic_visit(node)
        for field, statements in blocks.items():
            setattr(node, field, self.block(statements, returns and field == "orelse"))
        if returns and isinstance(node, _LOOPS):
            node.body.append(ast.If(_member(FLOW, "running"), [ast.Pass()], [ast.Break()]))
        return node

    def block(self, statements: list[ast.stmt], after_return: bool = False) -> list[ast.stmt]:
        """Rewrites statements, and has those after a `return` skipped once it is reached."""
        rewritten: list[ast.stmt] = []
        for statement in statements:
            returns = _has([statement], ast.Return)
            new = self.visit(statement)
            new = new if isinstance(new, list) else [new]
            if after_return:
                new = [_on_first_line(ast.If(_member(FLOW, "running"), new, []), statement)]
            rewritten += new
            after_return = after_return or returns
        return rewritten

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self._count += 1
        number = ast.Constant(self._count)
        assigned = _lazy(ast.Tuple([_name(one) for one in sorted(_assigned(node))], ast.Load()))
        jumps = ast.Constant(_has(node.body + node.orelse, ast.Break | ast.Continue, _LOOPS))
        enter = _call(FLOW, "enter", number, self._test(node.test), assigned, jumps)
        return [
            ast.If(enter, self.block(node.body), []),
            ast.If(_call(FLOW, "switch", number), self.block(node.orelse) or [ast.Pass()], []),
            _return_if(_call(FLOW, "leave", number)),
        ]

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        value = self.visit(node.value) if node.value else ast.Constant(None)
        return _return_if(_call(FLOW, "returns", value))

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.stmt:
        # An enclosing `if` mentions the names before a declaration within it.
        self.declarations.append(node)
        return ast.Pass()

    visit_Nonlocal = visit_Global

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if _has([node.body, node.orelse], ast.NamedExpr):
            return self.generic_visit(node)
        sides = (_lazy(self.visit(side)) for side in (node.body, node.orelse))
        return _call(HELPERS, "choose", self._test(node.test), *sides)

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        if _has(node.values[1:], ast.NamedExpr):
            return self.generic_visit(node)
        *others, result = map(self.visit, node.values)
        helper = "both" if isinstance(node.op, ast.And) else "either"
        for left in reversed(others):
            result = _call(HELPERS, helper, left, _lazy(result))
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return _call(HELPERS, "negate", self._test(node.operand))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        if isinstance(node.func, ast.Name) and node.func.id == "super" and self._instance:
            # The short form would look in the frame of a lambda.
            node.args = node.args or [_name("__class__"), _name(self._instance)]
        self.generic_visit(node)
        node.func = _call(HELPERS, "converted", node.func)
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Load) and node.id in self._conditional:
            return _call(HELPERS, "merged", node)
        return node

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = _call(FLOW, "watch", node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        # A pattern may hold no calls.
        node.body = self.block(node.body)
        return node

    def _test(self, node: ast.expr) -> Any:
        """Rewrites an expression of which only the truth counts."""
        return self.visit(_by_truth(node) if isinstance(node, ast.BoolOp) else node)


def _by_truth(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.BoolOp):
        node.values = [_by_truth(one) for one in node.values]
        return node
    return ast.copy_location(_call(HELPERS, "truth", node), node)


def rewrite(function: ast.FunctionDef, has_class: bool) -> None:
    rewriter = _Rewriter(function, has_class)
    body = rewriter.block([*function.body, _on_first_line(ast.Return(None), function)])
    flow = ast.withitem(_call(HELPERS, "Flow"), ast.Name(FLOW, ast.Store()))
    function.body = [*rewriter.declarations, _on_first_line(ast.With([flow], body), function)]
