"""Write `api.md` from the signatures and docstrings of `earwise` and `earwise.brain`.

The source is parsed and never run, so the text is the same under every Python and NumPy.
"""

import ast
import functools
import itertools
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().with_name("api.md")
SOURCE = PAGE.parents[1] / "src"
PACKAGES = "listening speech noise reverb separation sound ear codes phones brain errors"
HEAD = """# API reference

`python docs/build_api.py` builds this page from the docstrings. The names under `brain` are in
`earwise.brain`, and all others in `earwise` itself. The [types](#types) come last."""


class Found(NamedTuple):
    module: str
    node: ast.stmt


@functools.cache
def parsed(module: str) -> ast.Module:
    """A module's stub, or else its source; empty if it is not one of ours."""
    path = SOURCE.joinpath(*module.split("."))
    path = path / "__init__" if path.is_dir() else path
    files = filter(Path.is_file, (path.with_suffix(suffix) for suffix in (".pyi", ".py")))
    return ast.parse(next((file.read_text(encoding="utf-8") for file in files), ""))


def name_of(node: ast.stmt) -> str:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", node)
    return getattr(target, "name", None) or getattr(target, "id", "")


def imports(module: str) -> dict[str, tuple[str, str]]:
    froms = (node for node in ast.walk(parsed(module)) if isinstance(node, ast.ImportFrom))
    return {a.asname or a.name: (node.module or "", a.name) for node in froms for a in node.names}


@functools.cache
def find(module: str, name: str) -> Found | None:
    """Where a name that a module uses is defined, if that is in earwise."""
    for node in parsed(module).body:
        if name_of(node) == name:
            return Found(module, node)
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, value in zip(targets, values, strict=True):
                    if ast.unparse(target) == name:
                        return Found(module, ast.Assign([target], value))
    home = imports(module).get(name)
    return find(*home) if home and home[0] != module else None


def members(module: str, node: ast.ClassDef) -> dict[str, Found]:
    """A class's fields and methods by name, with those that it inherits."""
    found = {}
    for base in filter(None, (find(module, ast.unparse(base)) for base in node.bases)):
        found |= members(*base)
    own = (each for each in node.body if not decorated(each, r".*\.setter"))
    return found | {name_of(each): Found(module, each) for each in own if name_of(each)}


def decorated(node: ast.stmt, pattern: str) -> bool:
    return any(re.fullmatch(pattern, ast.unparse(d)) for d in getattr(node, "decorator_list", []))


def text_of(node: ast.expr) -> str:
    return ast.unparse(node).replace("'", '"')


def type_of(node: ast.expr) -> str:
    """An annotation without the quotes of forward references."""
    return text_of(node) if "Literal" in text_of(node) else text_of(node).replace('"', "")


def value_of(module: str, node: ast.expr) -> str:
    """A default, with the name of a plain constant replaced by its value."""
    owner, _, name = ast.unparse(node).rpartition(".")
    found = find(module, owner or name)
    if found and owner:
        found = members(*found).get(name) if isinstance(found.node, ast.ClassDef) else None
    value = found and getattr(found.node, "value", None)
    if value and not any(isinstance(n, ast.Call | ast.BinOp) for n in ast.walk(value)):
        return value_of(found.module, value)
    return text_of(node)


def parameter(module: str, name: str, kind: ast.expr | None, default: ast.expr | None) -> str:
    typed = f"{name}: {type_of(kind)}" if kind else name
    return f"{typed} = {value_of(module, default)}" if default else typed


def parameters(module: str, node: ast.FunctionDef) -> list[str]:
    args = node.args
    plain = args.posonlyargs + args.args
    defaults = [None] * (len(plain) - len(args.defaults)) + args.defaults
    listed = [(a.arg, a.annotation, d) for a, d in zip(plain, defaults, strict=True)]
    if args.vararg or args.kwonlyargs:
        star = args.vararg or ast.arg("", None)
        listed.append((f"*{star.arg}", star.annotation, None))
    named = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    listed += [(a.arg, a.annotation, d) for a, d in named]
    if args.kwarg:
        listed.append((f"**{args.kwarg.arg}", args.kwarg.annotation, None))
    return [parameter(module, *each) for each in listed if each[0] not in ("self", "cls")]


def fields(module: str, node: ast.ClassDef) -> list[str]:
    """The parameters of a class: those of `__init__`, or else its fields."""
    inside = members(module, node)
    if "__init__" in inside:
        return parameters(*inside["__init__"])
    listed = ["*"] if decorated(node, ".*kw_only=True.*") else []
    for name, (home, field) in inside.items():
        if isinstance(field, ast.AnnAssign) and not name.startswith("_"):
            default = field.value
            if isinstance(default, ast.Call) and ast.unparse(default.func) == "field":
                given = {each.arg: each.value for each in default.keywords}
                default = ast.Constant(...) if "default_factory" in given else given.get("default")
            listed.append(parameter(home, name, field.annotation, default))
    return listed


def signature(name: str, listed: list[str], returns: ast.expr | None) -> str:
    """In a block of plain text, since ruff would reformat one of Python."""
    words = ", ".join(each.replace(" ", "\0") for each in listed)
    arrow = f" -> {type_of(returns)}".replace(" ", "\0") if returns else ""
    lines = textwrap.wrap(
        f"{name}({words}){arrow}", 100, subsequent_indent="    ", break_long_words=False,
        break_on_hyphens=False,
    )  # fmt: skip
    return "\n".join(["```text", *lines, "```"]).replace("\0", " ")


def prose(node: ast.stmt) -> Iterator[str]:
    """A docstring in NumPy's style as Markdown, with a list for each section."""
    lead, *rest = re.split(r"\n+(\w[\w ]*)\n-{3,}\n", ast.get_docstring(node) or "")
    yield lead
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        yield f"**{title}**"
        if title in ("Notes", "Examples", "References"):
            yield body
            continue
        items = []
        for entry in re.split(r"\n+(?=\S)", body):
            head, _, meaning = entry.partition("\n")
            names, _, kind = head.partition(" : ")
            label = f"- `{names}`" + (f" ({kind})" if kind else "")
            items.append(": ".join(filter(None, [label, " ".join(meaning.split())])))
        yield "\n".join(items)


def entry(title: str, module: str, node: ast.stmt) -> Iterator[str]:
    yield f"### {title}"
    if isinstance(node, ast.FunctionDef):
        yield signature(node.name, parameters(module, node), node.returns)
        yield from prose(node)
        return
    if listed := fields(module, node):
        yield signature(f"class {node.name}", listed, None)
    yield from prose(node)
    shown = (found for name, found in members(module, node).items() if not name.startswith("_"))
    if methods := [method(*each) for each in shown if isinstance(each.node, ast.FunctionDef)]:
        yield from ("**Methods and properties**", "\n".join(methods))


def method(module: str, node: ast.FunctionDef) -> str:
    """An item of a list."""
    kind = type_of(node.returns) if node.returns else "Any"
    if decorated(node, ".*property"):
        head = f"`{node.name}: {kind}`"
    else:
        head = f"`{node.name}({', '.join(parameters(module, node))}) -> {kind}`"
        head += " (on the class)" if decorated(node, "classmethod|staticmethod") else ""
    said = textwrap.indent("\n\n".join(filter(None, prose(node))), "  ").lstrip()
    return f"- {head}: {said}" if said else f"- {head}"


def aliases(shown: list[Found]) -> Iterator[str]:
    """The type aliases in the public signatures, and in those aliases, each with its docstring."""
    waiting, known = [], {}
    for found in shown:
        parts = members(*found) if isinstance(found.node, ast.ClassDef) else {"": found}
        for name, (module, node) in parts.items():
            if name == "__init__" or not name.startswith("_"):
                args = ast.walk(node.args) if isinstance(node, ast.FunctionDef) else [node]
                kinds = [getattr(each, "annotation", None) for each in args]
                waiting += [(module, kind) for kind in kinds if kind]
    while waiting:
        module, kind = waiting.pop()
        for word in re.findall(r"\b_?[A-Z]\w+", type_of(kind)):
            found = find(module, word)
            if found and isinstance(found.node, ast.Assign) and (word, found.module) not in known:
                known[word, found.module] = found.node
                waiting.append((found.module, found.node.value))
    for (word, module), node in sorted(known.items()):
        after = dict(itertools.pairwise(parsed(module).body)).get(node)
        said = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
        meaning = ": " + " ".join(after.value.value.split()) if said else ""
        yield f"- `{word} = {type_of(node.value)}`{meaning}"


def public() -> dict[str, Found]:
    """What the two packages import from within earwise; a test holds that equal to `__all__`."""
    return {
        f"{module}.{name}": found
        for module in ("earwise", "earwise.brain")
        for name in sorted(imports(module), key=lambda name: (name[0].isupper(), name))
        if (found := find(module, name))
    }


def build() -> str:
    groups: dict[str, dict[str, Found]] = {package: {} for package in PACKAGES.split()}
    for title, found in public().items():
        package = "brain" if title.startswith("earwise.brain.") else found.module.split(".")[1]
        groups.setdefault(package, {})[title] = found
    rows, parts, seen = ["| Package | Names |", "| --- | --- |"], [], Counter[str]()
    for package, group in groups.items():
        links = []
        parts += [f"## {package}", ast.get_docstring(parsed(f"earwise.{package}"))]
        for title, found in group.items():
            anchor = title.lower().replace(".", "")  # GitHub numbers those that repeat
            suffix = f"-{seen[anchor]}" if seen[anchor] else ""
            seen[anchor] += 1
            links.append(f"[{title.rpartition('.')[2]}](#{anchor}{suffix})")
            parts += entry(title, *found)
        rows.append(f"| [{package}](#{package}) | {', '.join(links)} |")
    types = "\n".join(aliases(list(public().values())))
    return "\n\n".join(filter(None, [HEAD, "\n".join(rows), *parts, "## Types", types])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="\n")
