"""Joins the core's sources into one header: make_single_header.py OUTPUT

Private names get a prefix, so that they cannot clash with the including program's. The kernels are
written out once for each back end, with its name as a suffix.
"""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODULES = ("base", "simd", "scene", "shade", "ray", "raster", "path", "render")
PRIVATE_PREFIX = "limn__"

# What is not code: comments, strings, characters and the names of included files.
INERT = r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\#include\ <[^>]*>"""
TOKEN = re.compile(rf"{INERT}|\w+|\S", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
PROJECT_INCLUDE = re.compile(r'^#include "(.*)"\n', re.MULTILINE)
INTERNAL_PROTOTYPE = re.compile(r"^(?=\w[\w *]*\blm_\w+\([^{;]*;)", re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}

PROLOGUE = """\
// Generated from limn's sources; do not edit. In one C file, define LIMN_IMPLEMENTATION before
// including this, and link with -lm -pthread.

#if defined(LIMN_IMPLEMENTATION) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE
#endif

"""
OPEN_IMPLEMENTATION = """
#if defined(LIMN_IMPLEMENTATION) && !defined(LIMN_IMPLEMENTED)
#define LIMN_IMPLEMENTED
#ifndef __clang__
#pragma GCC push_options
#endif

"""
CLOSE_IMPLEMENTATION = """
#ifdef __clang__
#pragma STDC FP_CONTRACT DEFAULT
#else
#pragma GCC pop_options
#endif
#endif
"""


def expand(path: Path, seen: set[Path]) -> str:
    """The file's text, with each project header that is not in `seen` written in place."""
    if path in seen:
        return ""
    seen.add(path)
    text = path.read_text(encoding="utf-8").replace("#pragma once\n", "")
    if path.suffix == ".h":
        text = INTERNAL_PROTOTYPE.sub("static __attribute__((unused)) ", text)
    return PROJECT_INCLUDE.sub(lambda match: expand(ROOT / "src" / match[1], seen), text)


def outermost(tokens: Iterator[str], closer: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each token up to `closer`. An opening bracket comes with the outermost tokens inside it."""
    for token in tokens:
        if token == closer:
            return
        inner = outermost(tokens, CLOSERS[token]) if token in CLOSERS else iter(())
        yield token, [inside for inside, _ in inner]


def declared_names(code: str) -> set[str]:
    """The functions, variables, types, tags and enumerators that `code` declares at file scope."""
    tokens = (t for t in TOKEN.findall(DIRECTIVE.sub("", code)) if not t.startswith(("//", "/*")))
    names: set[str] = set()
    head: list[str] = []  # the current declaration so far
    named = False
    for token, inside in outermost(tokens):
        if token == "(" and head[-1] in ("__attribute__", "_Alignas"):
            head.pop()
            continue
        if token == "{" and "enum" in head:
            names.update(name for before, name in pairwise([",", *inside]) if before == ",")
        if token in ("(", "[", "=", ";") and not named:
            names.add(head[-1])
            named = True
        elif token == "{" and head[-2:-1] in (["struct"], ["union"], ["enum"]):
            names.add(head[-1])
        named = named and token != ","  # another declarator follows
        ends_function = token == "{" and head[-1] == "("
        ends_macro = token == "(" and head[0].startswith("LM_") and len(head) == 1
        if token == ";" or ends_function or ends_macro:
            head, named = [], False
        else:
            head.append(token)
    return {
        name for name in names if name.isidentifier() and not name.startswith(("limn_", "LM_", "_"))
    }


def rename(code: str, names: set[str], pattern: str) -> str:
    return TOKEN.sub(lambda match: pattern % match[0] if match[0] in names else match[0], code)


def implementation() -> str:
    sources = [path for module in MODULES for path in sorted((ROOT / "src" / module).glob("*.c"))]
    backends = [path for path in sources if path.stem.startswith("backend_")]
    seen = {ROOT / "src/limn/limn.h"}
    code = "\n".join(expand(path, seen) for path in sources if path not in backends)
    shared = declared_names(code)
    for path in backends:
        kernels = expand(path, seen.copy())
        suffix = path.stem.removeprefix("backend")
        code += "\n" + rename(kernels, declared_names(kernels) - shared, "%s" + suffix)
    code = rename(code, declared_names(code), PRIVATE_PREFIX + "%s")
    macros = sorted(set(re.findall(r"^#define (\w+)", code, re.MULTILINE)))
    return code + "\n" + "".join(f"#undef {macro}\n" for macro in macros)


def main() -> None:
    output = Path(sys.argv[1])
    output.parent.mkdir(parents=True, exist_ok=True)
    interface = (ROOT / "include/limn/limn.h").read_text(encoding="utf-8")
    text = PROLOGUE + interface + OPEN_IMPLEMENTATION + implementation() + CLOSE_IMPLEMENTATION
    output.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
