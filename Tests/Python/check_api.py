"""Compares the `public` API of two copies of the package. Scripts/check-api runs it.

usage: check_api.py OLD_PACKAGE NEW_PACKAGE ALLOWED_FILE WORK_FOLDER

Swift's API digester takes `package` for `public`. So both sides are dumped, all that is not public is cut from the
dumps, and the digester compares what is left.
"""

import graphlib
import json
import subprocess
import sys
from pathlib import Path

# The lists in which a node of a dump holds other nodes.
BRANCHES = ("children", "accessors", "conformances")

SAMPLE = """
public struct Account {
  public var balance: Int
  public func close() {}
  package func audit() {}
}
public protocol Bank { func open() }
package protocol Audited {}
extension Account: Audited {}
extension Int { package var cents: Int { 0 } }
"""

# Changes to the sample: what each is, the text that it replaces, the new text, and the name that must be reported.
BREAKING_CHANGES = [
    ("public becoming package", "public func close", "package func close", "close()"),
    ("a setter becoming package", "public var balance", "public package(set) var balance", "balance"),
    ("a removed declaration", "public func close() {}", "", "close()"),
    ("a new requirement without a default", "func open() }", "func open(); func lend() }", "lend()"),
]
HARMLESS_CHANGES = [
    ("a removed package declaration", "package func audit() {}", ""),
    ("a removed package protocol", "package protocol Audited {}\nextension Account: Audited {}", ""),
    ("a removed package extension", "extension Int { package var cents: Int { 0 } }", ""),
    (
        "a new requirement with a default",
        "func open() }",
        "func open(); func lend() }\nextension Bank { public func lend() {} }",
    ),
]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result


def dump(module, files, folder, include_folders=()):
    """Compiles a module's declarations into `folder`, and returns the digester's description of them."""
    folder.mkdir(parents=True, exist_ok=True)
    includes = [f"-I{path}" for path in (folder, *include_folders)]
    run(
        "swiftc", "-emit-module", "-o", folder / f"{module}.swiftmodule", "-module-name", module, "-wmo",
        "-package-name", "tideover", "-swift-version", "6", "-parse-as-library", "-DSWIFT_PACKAGE",
        "-suppress-warnings", "-Xfrontend", "-experimental-skip-all-function-bodies", *includes, *files,
    )
    output = folder / f"{module}.json"
    run("swift-api-digester", "-dump-sdk", "-abort-on-module-fail", "-module", module, "-o", output, *includes)
    return json.loads(output.read_text())["ABIRoot"]


def hidden_symbols(node):
    """Yields the identifier of each declaration that is not public."""
    if node.get("isInternal") and "usr" in node:
        yield node["usr"]
    for child in node.get("children", []):
        yield from hidden_symbols(child)


def is_public(node, hidden):
    if node["kind"] == "Conformance":
        return node.get("usr") not in hidden
    # An extension of another module's type counts only by what it holds.
    is_empty_extension = node.get("isExternal") and not node.get("children") and not node.get("conformances")
    return not node.get("isInternal") and not is_empty_extension


def public_part(node, hidden):
    part = dict(node)
    for branch in BRANCHES:
        if branch in node:
            nodes = [public_part(child, hidden) for child in node[branch]]
            part[branch] = [child for child in nodes if is_public(child, hidden)]
    return part


def write_public_parts(dumps, folder):
    """Returns the file that holds each module's public API."""
    hidden = {symbol for root in dumps.values() for symbol in hidden_symbols(root)}
    files = {module: folder / f"{module}.public.json" for module in dumps}
    for module, root in dumps.items():
        files[module].write_text(json.dumps({"ABIRoot": public_part(root, hidden)}))
    return files


def package_api(package, folder):
    """Returns the file that holds the public API of each module that a library product offers."""
    describe = ["swift", "package", "--package-path", package, "--scratch-path", folder / "describe", "describe"]
    description = json.loads(run(*describe, "--type", "json").stdout)
    libraries = [product for product in description["products"] if "library" in product["type"]]
    names = {library["name"] for library in libraries}
    targets = {each["name"]: each for each in description["targets"] if names & set(each.get("product_memberships", []))}
    c_folders = [package / each["path"] for each in targets.values() if each["module_type"] == "SystemLibraryTarget"]
    dependencies = {name: target.get("target_dependencies", []) for name, target in targets.items()}
    dumps = {}
    for name in graphlib.TopologicalSorter(dependencies).static_order():
        target = targets[name]
        if target["module_type"] == "SwiftTarget":
            dumps[name] = dump(name, [package / target["path"] / file for file in target["sources"]], folder, c_folders)
    files = write_public_parts(dumps, folder)
    return {module: files[module] for library in libraries for module in library["targets"]}


def breakages(old_file, new_file):
    """The digester exits with 0 whatever it finds. Its report has headings, and one line for each breakage."""
    report = run("swift-api-digester", "-diagnose-sdk", "-input-paths", old_file, "-input-paths", new_file)
    return [line for line in (report.stdout + report.stderr).splitlines() if line and not line.startswith("/*")]


def sample_api(text, folder):
    folder.mkdir(parents=True)
    source = folder / "Sample.swift"
    source.write_text(text)
    return write_public_parts({"Sample": dump("Sample", [source], folder)}, folder)["Sample"]


def prove_that_the_check_works(folder):
    original = sample_api(SAMPLE, folder / "original")

    def found_after(change, old, new):
        if old not in SAMPLE:
            sys.exit(f"The sample has no place for {change}.")
        return breakages(original, sample_api(SAMPLE.replace(old, new), folder / change))

    for change, old, new, name in BREAKING_CHANGES:
        if not any(name in line for line in found_after(change, old, new)):
            sys.exit(f"The check is broken: it missed {change}.")
        print(f"ok    {change} is refused")
    for change, old, new in HARMLESS_CHANGES:
        if found := found_after(change, old, new):
            sys.exit(f"The check is broken: it refused {change}: {found}")
        print(f"ok    {change} passes")


def main(old_package, new_package, allowed_file, work):
    prove_that_the_check_works(work / "samples")
    allowed = allowed_file.read_text().splitlines()
    old_api = package_api(old_package, work / "old")
    new_api = package_api(new_package, work / "new")
    if not old_api:
        sys.exit("The baseline has no library.")
    is_broken = False
    for module, old_file in old_api.items():
        found = breakages(old_file, new_api[module]) if module in new_api else [f"Module {module} has been removed"]
        refused = [line for line in found if line not in allowed]
        print("FAIL " if refused else "ok   ", module)
        for line in refused:
            print(line)
            is_broken = True
    return 1 if is_broken else 0


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))
