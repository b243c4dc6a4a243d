"""Translates TypeScript and JavaScript, parsed by tree-sitter, into Python's syntax tree."""

import ast
import re
from collections.abc import Iterable
from typing import Any, TypeVar

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import well_formed
from context_rot.targets.template.prompts.code.scope import RECORD, UNKNOWN, Coalesce

T = TypeVar("T", bound=ast.AST)


_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|u\{0*([0-9a-f]{1,5})\}|(.))", re.I | re.S)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
# A regular expression that matches only one text, such as `/{{name}}/g`.
_PLAIN_PATTERN = r"/((?:\\\W|\{(?!\d)|[^\\^$.*+?()[{|/])++)/(g?)"
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_TRANSPARENT = (
    *("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"),
    *("await_expression", "computed_property_name"),
)
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_LOGIC = {"&&": ast.And, "||": ast.Or, "??": Coalesce}
_COMPARISONS = {
    "==": ast.Eq,
    "===": ast.Eq,
    "!=": ast.NotEq,
    "!==": ast.NotEq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
}


def parse(path: str, text: str) -> list[ast.stmt]:
    grammars = tree_sitter_typescript
    # Plain TypeScript has `<T>value` where the other files may have JSX.
    grammar = grammars.language_typescript if path.endswith("ts") else grammars.language_tsx
    root = Parser(Language(grammar())).parse(text.encode(errors="replace")).root_node
    return _Translator(path).block(root)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else _ESCAPES.get(escape[4], escape[4])

    # An emoji may be written as the two halves of a surrogate pair.
    return well_formed(_ESCAPE.sub(character, text))


def _at(node: Node, made: T) -> T:
    where: Any = made
    where.lineno, where.end_lineno = node.start_point[0] + 1, node.end_point[0] + 1
    where.original = node
    return made


def _name(node: Node, name: str = "", *, store: bool = False) -> ast.Name:
    return _at(node, ast.Name(name or _text(node), ast.Store() if store else ast.Load()))


class _Translator:
    def __init__(self, path: str) -> None:
        self._path = path
        self._depth = 0
        self._aligning: set[str] = set()
        """The template tags that indent every line of a value as far as its first."""
        self._bound: set[str] = set()
        """The names declared so far, less those of blocks and functions that have ended."""
        self._assigned: set[str] = set()
        self._declared: set[str] = set()
        """With `_assigned`: the names that the outermost function declares, and assigns to."""

    def block(self, node: Node | None) -> list[ast.stmt]:
        if node is None:
            return []
        is_list = node.type in ("program", "statement_block", "class_body", "else_clause")
        return [s for child in (_children(node) if is_list else [node]) for s in self._stmt(child)]

    def _stmt(self, node: Node) -> Iterable[ast.stmt]:
        if node.type == "ERROR" and not self._depth:
            where = Where(self._path, node.start_point[0] + 1)
            remedy = "Correct it, or test the application itself with `app`."
            raise InputError(where, "this code cannot be parsed", remedy)
        translate = getattr(self, f"_{node.type}", None)
        if translate and node.type.endswith(("statement", "declaration", "definition", "block")):
            return [_at(node, made) for made in translate(node)]
        if node.type in _FUNCTIONS:
            return [self._assign(node.child_by_field_name("name") or node, self._function(node))]
        if not node.type.endswith(("statement", "clause", "case", "body", "default")):
            return [_at(node, ast.Expr(self.expr(node)))]
        # A loop or a switch: whatever it assigns or returns cannot be known.
        body = [made for child in _children(node) for made in self.block(child)]
        return [_at(node, ast.While(ast.Constant(True), body, []))]

    def _statement_block(self, node: Node) -> list[ast.stmt]:
        """Blocks share their function's scope, so a name that one hides is unknown after it."""
        outer = set(self._bound)
        body = self.block(node)
        own = (child for child in _children(node) if child.type == "lexical_declaration")
        names = (part.child_by_field_name("name") for child in own for part in _children(child))
        hidden = sorted(outer.intersection(map(_text, names)))
        self._bound = outer
        return [*body, *(ast.Delete([ast.Name(name, ast.Del())]) for name in hidden)]

    def _try_statement(self, node: Node) -> list[ast.stmt]:
        return list(self._stmt(_children(node)[0]))

    def _if_statement(self, node: Node) -> list[ast.stmt]:
        test, then, otherwise = map(
            node.child_by_field_name, ("condition", "consequence", "alternative")
        )
        return [ast.If(self.expr(test), list(self._stmt(then or node)), self.block(otherwise))]

    def _enum_declaration(self, node: Node) -> list[ast.stmt]:
        members = _children(node.child_by_field_name("body"))
        body = [made for member in members for made in self._public_field_definition(member)]
        return [ast.ClassDef(_text(node.child_by_field_name("name")), [], [], body, [])]

    def _return_statement(self, node: Node) -> list[ast.stmt]:
        return [ast.Return(self.expr(next(iter(_children(node)), None)))]

    def _class_declaration(self, node: Node) -> list[ast.stmt]:
        name, body = _text(node.child_by_field_name("name")), node.child_by_field_name("body")
        return [ast.ClassDef(name, [], [], self.block(body), [])]

    def _public_field_definition(self, node: Node) -> list[ast.stmt]:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        return [self._assign(name or node, self.expr(value))] if value else []

    def _lexical_declaration(self, node: Node) -> list[ast.stmt]:
        made = []
        for declarator in _children(node):
            name = declarator.child_by_field_name("name") or declarator
            made += self._unpack(name, self.expr(declarator.child_by_field_name("value")))
        return made

    _variable_declaration = _lexical_declaration

    def _assign(self, name: Node, value: ast.expr) -> ast.stmt:
        self._bound.add(_text(name))
        if self._depth:
            self._declared.add(_text(name))
        return _at(name, ast.Assign([_name(name, store=True)], value))

    def _unpack(self, pattern: Node, value: ast.expr) -> list[ast.stmt]:
        """The assignments that bind the names in `pattern`."""
        if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            left, right = _children(pattern)
            return self._unpack(left, _at(left, ast.BoolOp(Coalesce(), [value, self.expr(right)])))
        if pattern.type not in ("object_pattern", "array_pattern"):
            return [self._assign(pattern, value)]
        made = []
        for index, part in enumerate(_children(pattern)):
            inner = _children(part) or [part]
            key = ast.Constant(index if pattern.type == "array_pattern" else _text(inner[0]))
            target = inner[1] if part.type == "pair_pattern" else part
            made += self._unpack(target, _at(part, ast.Subscript(value, key, ast.Load())))
        return made

    def _expression_statement(self, node: Node) -> list[ast.stmt]:
        inner = _children(node)[0]
        if not inner.type.endswith("assignment_expression"):
            return [ast.Expr(self.expr(inner))]
        left, right = inner.child_by_field_name("left"), inner.child_by_field_name("right")
        name = re.sub(r"^(module\.)?exports\.", "", _text(left))
        target: Any = _name(inner, name, store=True) if name.isidentifier() else self.expr(left)
        if self._depth:
            self._assigned.add(name)
        if inner.type == "assignment_expression":
            return [ast.Assign([target], self.expr(right))]
        adds = _text(inner.child_by_field_name("operator")) == "+="
        return [ast.AugAssign(target, ast.Add() if adds else ast.MatMult(), self.expr(right))]

    def _import_statement(self, node: Node) -> list[ast.stmt]:
        module = _text(node.child_by_field_name("source"))[1:-1]
        made: list[ast.stmt] = []
        clauses = [child for child in _children(node) if child.type == "import_clause"]
        for part in _children(clauses[0]) if clauses else ():
            if part.type == "namespace_import":
                made.append(ast.Import([ast.alias(module, _text(_children(part)[0]))]))
            else:
                names = _aliases(part) if _children(part) else [ast.alias("default", _text(part))]
                made.append(ast.ImportFrom(module, names, 0))
                self._aligning |= {a.asname or a.name for a in names if module == "ts-dedent"}
        return made

    def _export_statement(self, node: Node) -> list[ast.stmt]:
        if declaration := node.child_by_field_name("declaration"):
            return self.block(declaration)
        if value := node.child_by_field_name("value"):
            return [ast.Assign([_name(node, "default", store=True)], self.expr(value))]
        clause = next((c for c in _children(node) if c.type == "export_clause"), None)
        if module := _text(node.child_by_field_name("source"))[1:-1]:
            return [ast.ImportFrom(module, _aliases(clause) if clause else [ast.alias("*")], 0)]
        renamed = [alias for alias in _aliases(clause) if alias.asname]
        return [
            ast.Assign([_name(node, str(a.asname), store=True)], _name(node, a.name))
            for a in renamed
        ]

    def expr(self, node: Node | None) -> ast.expr:
        if node is None:
            return ast.Constant(None)
        if node.type in _TRANSPARENT and _children(node):
            return self.expr(_children(node)[0])
        if node.type in _CONSTANTS:
            return _at(node, ast.Constant(_CONSTANTS[node.type]))
        if node.type in ("identifier", "shorthand_property_identifier", "this"):
            return _name(node, "self" if node.type == "this" else "")
        if node.type in _FUNCTIONS:
            return self._function(node)
        translate = getattr(self, f"_read_{node.type}", None)
        broken = any(child.is_error or child.is_missing for child in node.children)
        made: ast.expr | None = translate(node) if translate and not broken else None
        if made is None:
            made = ast.Call(_name(node, UNKNOWN), list(map(self.expr, _children(node))), [])
        return _at(node, made)

    def _function(self, node: Node) -> ast.expr:
        """A lambda whose body is a list of statements, which Python's own cannot be."""
        self._depth += 1
        outer = set(self._bound)
        single = node.child_by_field_name("parameter")
        parameters = [single] if single else _children(node.child_by_field_name("parameters"))
        names, body = [], []
        for index, parameter in enumerate(parameters):
            pattern = parameter.child_by_field_name("pattern") or parameter
            name = _text(pattern) if pattern.type == "identifier" else f"{RECORD}{index}"
            names.append(ast.arg(name))
            value: ast.expr = _name(pattern, name)
            default = parameter.child_by_field_name("value")
            if pattern.type == "identifier" and (default or parameter.type == "optional_parameter"):
                value = _at(pattern, ast.BoolOp(Coalesce(), [value, self.expr(default)]))
            body += self._unpack(pattern, value)
        inner = node.child_by_field_name("body")
        is_block = inner is None or inner.type == "statement_block"
        body += self.block(inner) if is_block else [_at(node, ast.Return(self.expr(inner)))]
        self._depth -= 1
        self._bound = outer
        if not self._depth:
            body.append(_at(node, ast.Global(sorted(self._assigned - self._declared))))
            self._assigned, self._declared = set(), set()
        arguments = ast.arguments([], names, None, [], [], None, [])
        return _at(node, ast.Lambda(arguments, body))  # type: ignore[arg-type]

    def _read_string(self, node: Node) -> ast.expr:
        return ast.Constant(_unescape(_text(node)[1:-1]))

    def _read_template_string(self, node: Node, tag: str = "") -> ast.expr:
        parts: list[ast.expr] = []
        run = ""
        for child in [*node.named_children, None]:
            if child and child.type != "template_substitution":
                run += _text(child)
                continue
            parts.append(_at(node, ast.Constant(run if tag == "String.raw" else _unescape(run))))
            margin, run = re.search(r"\n +\Z", run), ""
            if child:
                inner = self.expr(next(iter(_children(child)), None))
                if margin and tag in self._aligning:
                    inner = ast.Call(_name(child, "<align>"), [inner, ast.Constant(margin[0])], [])
                parts.append(_at(child, ast.FormattedValue(inner, -1, None)))
        return _at(node, ast.JoinedStr(parts))

    def _read_number(self, node: Node) -> ast.expr | None:
        digits = _text(node).replace("_", "")
        if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]*)?(e[0-9])?|\.[0-9]+", digits):
            return None
        return ast.Constant(int(number) if (number := float(digits)).is_integer() else number)

    def _read_array(self, node: Node) -> ast.expr:
        return ast.List(list(map(self.expr, _children(node))), ast.Load())

    def _read_spread_element(self, node: Node) -> ast.expr:
        return ast.Starred(self.expr(_children(node)[0]), ast.Load())

    def _read_object(self, node: Node) -> ast.expr:
        keys: list[ast.expr | None] = []
        values = []
        for part in _children(node):
            key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
            if part.type == "spread_element":
                keys.append(None)
                values.append(self.expr(_children(part)[0]))
                continue
            if _text(part.child_by_field_name("value")) == "undefined" and None not in keys:
                continue  # as `JSON.stringify` leaves it out
            keys.append(ast.Constant(_text(key)) if "identifier" in key.type else self.expr(key))
            values.append(self.expr(part.child_by_field_name("value") or part))
        return ast.Dict(keys, values)

    def _read_member_expression(self, node: Node) -> ast.expr:
        owner, name = node.child_by_field_name("object"), node.child_by_field_name("property")
        return ast.Attribute(self.expr(owner), _text(name), ast.Load())

    def _read_subscript_expression(self, node: Node) -> ast.expr:
        owner, index = node.child_by_field_name("object"), node.child_by_field_name("index")
        return ast.Subscript(self.expr(owner), self.expr(index), ast.Load())

    def _read_call_expression(self, node: Node) -> ast.expr:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        given = node.child_by_field_name("arguments")
        if given and given.type == "template_string":
            args = [self._read_template_string(given, _text(function))]
        else:
            args = list(map(self.expr, _children(given)))
        called = self.expr(function)
        plain = re.fullmatch(_PLAIN_PATTERN, _text(next(iter(_children(given)), None)))
        if plain and isinstance(called, ast.Attribute) and called.attr.startswith("replace"):
            called.attr = "replaceAll" if plain[2] else "replace"
            args[0] = _at(node, ast.Constant(re.sub(r"\\(.)", r"\1", plain[1])))
        return ast.Call(called, args, [])

    _read_new_expression = _read_call_expression

    def _read_ternary_expression(self, node: Node) -> ast.expr:
        test, then, otherwise = map(self.expr, _children(node))
        return ast.IfExp(test, then, otherwise)

    def _read_unary_expression(self, node: Node) -> ast.expr | None:
        operator = {"!": ast.Not, "-": ast.USub}.get(_text(node.child_by_field_name("operator")))
        return ast.UnaryOp(operator(), self.expr(_children(node)[0])) if operator else None

    def _read_binary_expression(self, node: Node) -> ast.expr | None:
        # A long prompt may be hundreds of lines joined by `+`, too many for recursion.
        chain = [node]
        while (first := _children(chain[-1])[0]).type == "binary_expression":
            chain.append(first)
        made = self.expr(first)
        for link in reversed(chain):
            sign = _text(link.child_by_field_name("operator"))
            right = self.expr(link.child_by_field_name("right"))
            if sign in _ARITHMETIC and not link.has_error:
                made = ast.BinOp(made, _ARITHMETIC[sign](), right)
            elif sign in _LOGIC:
                made = ast.BoolOp(_LOGIC[sign](), [made, right])
            elif sign in _COMPARISONS:
                made = ast.Compare(made, [_COMPARISONS[sign]()], [right])
            else:
                made = ast.Call(_name(link, UNKNOWN), [made, right], [])
            _at(link, made)
        return made


def _aliases(clause: Node | None) -> list[ast.alias]:
    names = [[_text(name) for name in _children(part)] for part in _children(clause)]
    return [ast.alias(pair[0], pair[1] if pair[1:] else None) for pair in names if pair]
