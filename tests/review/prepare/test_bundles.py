"""A bundler's output is skipped, but only if both its name and its content say what it is."""

MINIFIED = "/*! A licence. */\n" + "function a(b){return b+1}" * 100 + "\n"
READABLE = "function next(number) {\n  return number + 1;\n}\n" * 100


def test_only_a_minified_file_with_a_hash_in_its_name_is_a_bundle(project, engine):
    bundles = ["build/app.46a6055b.js", "build/index-B7x_k2Qa.css", "build/2.0c9e41d7.chunk.js"]
    others = {"report.20240101.js": READABLE, "lib/date-formatter.js": MINIFIED + "a()"}
    base = {"build/old.50e94a4a.js": "var z=1;" * 300, "page-20240102.js": "start();\n"}
    head = {name: MINIFIED + name for name in bundles} | {"build/old.50e94a4a.js": None}
    project.change(base, head | others | {"page-20240102.js": MINIFIED + "b()"})
    skipped = {
        file["path"]: file["reason"] for file in project.review().json["files"] if not file["reviewed"]
    }
    assert skipped == dict.fromkeys(head, "generated")
