#!/usr/bin/env python3
"""Breaks a seeded sample of the decisions in src/, one at a time, and reports those that no test notices.

A copy of the project is built once, with every change behind a switch. Each test first runs with none on, which
shows that it passes and which changes it reaches. Each change then meets the tests that reach it, quickest first.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "target/mutants"
# Files, because the tests clear the environment of what they start.
SWITCH, REACHED = COPY / "switch", COPY / "reached"
FOLDERS = ["src/rules", "src/workload", "src/scheduling", "src/kueue", "src/why", "src/status", "src/run"]
SLOW_TESTS = r"cluster::|server::(certificates|limits|overload|reload)::|^(runtime|tls|webhook)::"

MUTANT_FN = f"""
fn mutant(id: &'static str) -> bool {{
    use std::io::Write;
    static ON: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    static SEEN: std::sync::Mutex<std::collections::BTreeSet<usize>> = std::sync::Mutex::new(std::collections::BTreeSet::new());
    let on = ON.get_or_init(|| std::fs::read_to_string("{SWITCH}").unwrap());
    if on.is_empty() && SEEN.lock().unwrap().insert(id.as_ptr() as usize) {{
        let mut file = std::fs::OpenOptions::new().append(true).open("{REACHED}").unwrap();
        file.write_all(format!("{{id}}\\n").as_bytes()).unwrap();
    }}
    on == id
}}
"""

SWAPS = {
    "logic": {" && ": " || ", " || ": " && "},
    "equality": {" == ": " != ", " != ": " == "},
    "boundary": {" < ": " <= ", " <= ": " < ", " > ": " >= ", " >= ": " > "},
    "arithmetic": {" + ": " - ", " - ": " + ", ".min(": ".max(", ".max(": ".min("},
    "quantifier": {".any(": ".all(", ".all(": ".any("},
}
NOT_CODE = re.compile(r"""//[^\n]*|\br(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
NOT_A_BOUND = r"(?!Clone|Copy|use<|')"
BEFORE_EXPRESSION = re.compile(r"([,;({\[}]|=>| [-+|&]?= |\b(if|while|return|in|match) |: |[^|\s]\| )$")
AFTER_EXPRESSION = re.compile(r"[,;)}\]{]|=>|else\b")


@dataclass(frozen=True)
class Mutant:
    id: str
    file: str
    line: int
    kind: str
    start: int
    end: int
    original: str
    changed: str

    def switched(self) -> str:
        if self.kind == "statement":
            return f'if !crate::mutant("{self.id}") {{ {self.original} }}'
        return f'(if crate::mutant("{self.id}") {{ {self.changed} }} else {{ {self.original} }})'

    def __str__(self) -> str:
        return f"{self.id} {self.kind} {self.file}:{self.line}"


@dataclass(frozen=True)
class Test:
    seconds: float
    program: str
    name: str
    reaches: frozenset[str]


def scan(code: str, at: int, stop: re.Pattern[str]) -> int:
    """The first match from `at` on that is outside brackets."""
    depth = 0
    while at < len(code) and not (depth == 0 and stop.match(code, at)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        at += 1
    return at


def expression_start(code: str, at: int) -> int:
    depth = 0
    while at > 0 and not (depth == 0 and BEFORE_EXPRESSION.search(code, max(at - 8, 0), at)):
        at -= 1
        depth += (code[at] in ")]}") - (code[at] in "([{")
    return at


def changes(text: str) -> Iterator[tuple[str, int, int, str]]:
    """Each change's kind, the range that it replaces, and the new text."""
    code = NOT_CODE.sub(lambda found: (" " if found[0].startswith("//") else "_") * len(found[0]), text)
    code = code.split("#[cfg(test)]\nmod tests {")[0]
    for kind, swaps in SWAPS.items():
        for old, new in swaps.items():
            for found in re.finditer(re.escape(old) + NOT_A_BOUND, code):
                start, end = expression_start(code, found.start()), scan(code, found.start(), AFTER_EXPRESSION)
                if code[start : found.start()].strip():
                    yield kind, start, end, text[start : found.start()] + new + text[found.end() : end]
    for found in re.finditer(r"\bif ", code):
        start, end = found.end(), scan(code, found.end(), AFTER_EXPRESSION)
        yield "negation", start, end, f"!({text[start:end]})"
    for found in re.finditer(r"(?<=[;{}]\n)\s+([a-z_][\w:]*\s*[.(])", code):
        start, end = found.start(1), scan(code, found.start(1), re.compile(r"[,;)}\]]"))
        if code[end : end + 1] == ";" and not re.match(r"(let|pub|return|if|for|match)\b", found[1]):
            yield "statement", start, end + 1, ""


def candidates(seed: int) -> list[Mutant]:
    """Shuffled by a hash of their text, so that an edit elsewhere leaves a mutant its id and its place."""
    mutants: list[Mutant] = []
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.rs")]
    for path in (path for path in paths if path.name not in ("examples.rs", "tests.rs")):
        file, text = str(path.relative_to(ROOT)), path.read_text()
        repeats: Counter[str] = Counter()
        for kind, start, end, changed in changes(text):
            key = f"{seed} {file} {text[start:end]} {changed}"
            repeats[key] += 1
            digest = hashlib.sha256(f"{key} {repeats[key]}".encode()).hexdigest()[:8]
            # A condition that binds a name cannot be wrapped.
            if kind == "statement" or not re.search(r"(^|&&)\s*let ", text[start:end]):
                line = text.count("\n", 0, start) + 1
                mutants.append(Mutant(digest, file, line, kind, start, end, text[start:end], changed))
    return sorted(mutants, key=lambda mutant: mutant.id)


def sample(mutants: list[Mutant], count: int) -> list[Mutant]:
    chosen: list[Mutant] = []
    for mutant in mutants:
        overlaps = any(one.file == mutant.file and one.start < mutant.end and mutant.start < one.end for one in chosen)
        if len(chosen) < count and not overlaps:
            chosen.append(mutant)
    return chosen


def write_copy(mutants: list[Mutant]) -> dict[Mutant, range]:
    """Returns the bytes that each mutant takes up in its file."""
    shutil.rmtree(COPY / "project", ignore_errors=True)
    not_copied = shutil.ignore_patterns("target", "fuzz", ".git", ".tools", ".demo")
    shutil.copytree(ROOT, COPY / "project", ignore=not_copied)
    (COPY / "project/src/lib.rs").write_text((ROOT / "src/lib.rs").read_text() + MUTANT_FN)
    places = {}
    for file in {mutant.file for mutant in mutants}:
        text, written, done = (ROOT / file).read_text(), b"", 0
        for mutant in sorted((mutant for mutant in mutants if mutant.file == file), key=lambda mutant: mutant.start):
            written += text[done : mutant.start].encode()
            places[mutant] = range(len(written), len(written) + len(mutant.switched().encode()))
            written += mutant.switched().encode()
            done = mutant.end
        (COPY / "project" / file).write_bytes(written + text[done:].encode())
    return places


def build(pool: list[Mutant], count: int) -> tuple[list[Mutant], list[str]]:
    """Replaces the mutants that do not compile. Returns those that do, and the test programs."""
    command = [os.environ.get("CARGO", "cargo"), "test", "--locked", "--no-run", "--lib", "--test", "suite"]
    command += ["--message-format", "json", "--target-dir", str(COPY / "build")]
    while True:
        places = write_copy(sample(pool, count))
        built = subprocess.run(command, cwd=COPY / "project", stdout=subprocess.PIPE, text=True, check=False)
        lines = [json.loads(line) for line in built.stdout.splitlines()]
        if built.returncode == 0:
            programs = [line["executable"] for line in lines if line.get("executable") and line["profile"]["test"]]
            return sample(pool, count), programs
        errors = [line["message"] for line in lines if line.get("message", {}).get("level") == "error"]
        spots = [(span["file_name"], span["byte_start"]) for error in errors for span in error["spans"]]
        broken = {one for one, place in places.items() if any(file == one.file and at in place for file, at in spots)}
        if not broken:
            sys.exit("".join(error["rendered"] for error in errors) or "the build failed")
        print("do not compile:", *broken, sep="\n  ", flush=True)
        pool = [mutant for mutant in pool if mutant not in broken]


def run(program: str, name: str, limit: float) -> str:
    """Returns "passed", "failed" or "timed out"."""
    quiet = subprocess.DEVNULL
    test = subprocess.Popen(
        [program, "--exact", name], cwd=COPY / "project", stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        return "failed" if test.wait(limit) else "passed"
    except subprocess.TimeoutExpired:
        return "timed out"
    finally:
        if test.poll() is None:
            os.killpg(test.pid, signal.SIGKILL)
            test.wait()


def baseline(programs: list[str], is_wanted: re.Pattern[str]) -> list[Test]:
    SWITCH.write_text("")
    tests = []
    for program in programs:
        listing = subprocess.check_output([program, "--list"], text=True)
        for name in filter(is_wanted.search, re.findall(r"^(\S+): test$", listing, re.MULTILINE)):
            REACHED.write_text("")
            started = time.monotonic()
            if (outcome := run(program, name, 600)) != "passed":
                sys.exit(f"{name} {outcome} with no mutant on")
            tests.append(Test(time.monotonic() - started, program, name, frozenset(REACHED.read_text().split())))
    return sorted(tests, key=lambda test: test.seconds)


def fate(mutant: Mutant, tests: list[Test]) -> tuple[str, str]:
    """The outcome, and the test that decided it."""
    SWITCH.write_text(mutant.id)
    reaching = [test for test in tests if mutant.id in test.reaches]
    for test in reaching:
        if (outcome := run(test.program, test.name, 30 + 10 * test.seconds)) != "passed":
            return "killed" if outcome == "failed" else outcome, test.name
    return "survived" if reaching else "not reached", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=120)
    parser.add_argument("--only", nargs="+", metavar="ID", help="these mutants of the seed, instead of a sample")
    parser.add_argument("--tests", type=re.compile, default=f"^(?!.*({SLOW_TESTS}))", metavar="REGEX")
    options = parser.parse_args()

    pool = [mutant for mutant in candidates(options.seed) if not options.only or mutant.id in options.only]
    if missing := set(options.only or []) - {mutant.id for mutant in pool}:
        sys.exit(f"this seed has no mutant {', '.join(missing)}")
    mutants, programs = build(pool, options.count)
    tests = baseline(programs, options.tests)
    print(f"{len(mutants)} of {len(pool)} mutants, against {len(tests)} tests", flush=True)
    totals: Counter[str] = Counter()
    for mutant in mutants:
        outcome, test = fate(mutant, tests)
        totals[outcome] += 1
        print(f"{outcome}: {mutant} {test}", flush=True)
        if not test:
            print(f"  - {' '.join(mutant.original.split())}\n  + {' '.join(mutant.changed.split())}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))
    sys.exit(totals["killed"] != len(mutants))


if __name__ == "__main__":
    main()
