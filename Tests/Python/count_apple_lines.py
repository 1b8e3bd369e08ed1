"""Counts the lines of Swift that Linux cannot run, and fails at a limit. `make lint` runs it.

usage: count_apple_lines.py FOLDER LIMIT

A line counts if it is in a branch of an `#if` that Linux never compiles, and is not blank, a comment or a directive.
"""

import re
import sys
from pathlib import Path

# Whether each condition holds on Linux. One that is not listed stops the count, so that none is guessed.
ON_LINUX = [
    (r"os\(Linux\)|canImport\((Glibc|FoundationNetworking|FoundationXML|Observation)\)", True),
    (r"(os|canImport|targetEnvironment)\(\w+\)", False),
]
# Linux compiles both branches of these, in one build or another.
EITHER_WAY = r"DEBUG|compiler\([^)]*\)"

SAMPLE = """
shared()
#if os(Linux)
linux()
#elseif canImport(UIKit) && !os(watchOS)
// A comment.
counted()

  #if DEBUG
  counted()
  #endif
#else
counted()
#endif
#if canImport(Darwin) || compiler(>=6.3)
newer()
#else
older()
#endif
#if !canImport(Darwin)
linux()
#endif
"""


def outcomes(condition):
    """Returns the values that a condition can have on Linux."""
    text = condition.split("//")[0]
    for pattern, value in ON_LINUX:
        text = re.sub(pattern, str(value), text)
    text = re.sub(EITHER_WAY, "either", text).replace("&&", " and ").replace("||", " or ").replace("!", " not ")
    if not re.fullmatch(r"(True|False|either|and|or|not|[()\s])+", text):
        raise ValueError(f"It is not known whether this holds on Linux: {condition}")
    return {eval(text, {"either": either}) for either in (True, False)}


def count(source):
    # For each open `#if`: whether Linux can take the current branch, and whether it can get to a later one.
    branches = []
    total = 0
    for line in map(str.strip, source.splitlines()):
        directive = re.match(r"#(if|elseif|else|endif)\b(.*)", line)
        if not directive:
            is_code = line and not line.startswith("//")
            if is_code and not all(is_taken for is_taken, _ in branches):
                total += 1
            continue
        word, condition = directive.groups()
        is_reached = word == "if" or branches.pop()[1]
        if word != "endif":
            values = {True} if word == "else" else outcomes(condition)
            branches.append((is_reached and True in values, is_reached and False in values))
    return total


def main(folder, limit):
    if count(SAMPLE) != 3:
        sys.exit("The count is wrong on its own sample.")
    counts = {path: count(path.read_text()) for path in Path(folder).rglob("*.swift")}
    total = sum(counts.values())
    summary = f"{total} lines in {folder} cannot run on Linux. There must be fewer than {limit}."
    if total >= int(limit):
        largest = sorted(counts, key=counts.get, reverse=True)
        sys.exit("\n".join([*(f"{counts[path]:5} {path}" for path in largest if counts[path]), summary]))
    print(summary)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
