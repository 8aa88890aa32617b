"""Which language a file is written in."""

from posixpath import splitext

# List only languages that ast-grep parses: any other name makes it panic, past `except Exception`.
_EXTENSIONS = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "java": ".java",
    "kotlin": ".kt .kts",
    "rust": ".rs",
    "ruby": ".rb .rake",
    "php": ".php",
    "csharp": ".cs",
    "c": ".c",
    "cpp": ".cc .cpp .cxx .h .hh .hpp .hxx",
    "swift": ".swift",
    "scala": ".scala",
    "bash": ".sh .bash",
    "hcl": ".tf .hcl",
    "yaml": ".yml .yaml",
}
_BY_EXTENSION = {
    extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()
}
LANGUAGES = frozenset(_EXTENSIONS)


def language_of(path: str) -> str | None:
    return _BY_EXTENSION.get(splitext(path)[1].lower())
