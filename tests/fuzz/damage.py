#!/usr/bin/env python3
"""Has lamina draw truncated and bit-flipped copies of the tests' files. Each must give a picture or a clear error."""
import argparse
import collections
import json
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_BYTES = 2 << 30
MOST_SECONDS = 10
SIGNATURES = {
    "zip": rb"PK", "gzip": rb"\x1f\x8b", "TIFF": rb"II|MM", "PNG": rb"\x89PNG", "JPEG": rb"\xff\xd8", "BMP": rb"BM",
    "NRRD": rb".{0,3}NRRD", "VTK": rb".{0,3}# vtk", "NIfTI": rb".{344}n[+i]1|.{4}n[+i]2", "MetaImage": rb".*NDims",
    "DICOM deflated": rb".*10008\.1\.2\.1\.99", "DICOM JPEG-LS": rb".*10008\.1\.2\.4\.8",
    "DICOM JPEG 2000": rb".*10008\.1\.2\.4\.9", "DICOM JPEG": rb".*10008\.1\.2\.4", "DICOM RLE": rb".*10008\.1\.2\.5",
    "DICOM": rb".{128}DICM|[\x02\x08]\0",
}
# What a library says when its exception gets through, and what no small file may cause.
UNCLEAR = re.compile(r"std::|basic_string|vector::|filesystem error|json\.exception|out of memory")


def kind_of(path):
    head = path.read_bytes()[:1024]
    return next((kind for kind, pattern in SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), "other")


def readable_scans(lamina, test_files):
    """The files that are read in each small folder. Damage to those that are refused anyway would show little."""
    for folder in sorted({path.parent for path in test_files.rglob("*") if path.is_file()}):
        files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        if len(files) > 20 or not all(path.is_file() for path in files):
            continue
        info = subprocess.run([lamina, "info", folder, "--json"], capture_output=True)
        if info.returncode == 0:
            skipped = {Path(file["path"]) for file in json.loads(info.stdout)["skipped"]}
            yield [path for path in files if path not in skipped and path.stat().st_size > 0]


def damaged(content, rng):
    if rng.random() < 0.3:
        return content[:rng.randrange(len(content))]
    changed = bytearray(content)
    # Headers are at the start, and compressed pixels and an archive's directory at the end.
    places = range(len(content))
    places = rng.choice([places, places[:512], places[-256:]])
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        changed[rng.choice(places)] ^= 1 << rng.randrange(8)
    return changed


def draw(lamina, folder, picture):
    """Returns "drawn", "refused" or what is wrong, and what lamina said."""
    picture.unlink(missing_ok=True)
    command = [lamina, "render", folder, "-o", picture, "--size", "16x16", "--backend", "cpu", "--threads", "2"]
    try:
        run = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES)))
    except subprocess.TimeoutExpired:
        return "hung", ""
    said = run.stderr.decode(errors="backslashreplace")
    lines = said.split("\n")[:-1]
    if run.returncode not in (0, 1):
        return f"ended with {run.returncode}", said
    if said.encode() != run.stderr or UNCLEAR.search(said) or not all(line.startswith("lamina: ") for line in lines):
        return "unclear", said
    if run.returncode == 0:
        return "drawn" if picture.exists() else "wrote nothing", said
    return "refused" if lines and not lines[-1].startswith("lamina: warning") else "gave no cause", said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lamina", type=Path)
    parser.add_argument("test_files", type=Path, help="where io_tests kept its files")
    parser.add_argument("findings", type=Path, help="where to keep the copies that fail")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print every outcome")
    options = parser.parse_args()

    outcomes = collections.defaultdict(collections.Counter)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        picture, copy = Path(scratch, "out.png"), Path(scratch, "scan")
        originals = collections.defaultdict(list)
        for files in readable_scans(options.lamina, options.test_files):
            for path in files:
                originals[kind_of(path)].append((path, files))
        if missing := SIGNATURES.keys() - originals.keys():
            sys.exit(f"{options.test_files} has no file of these kinds: {', '.join(sorted(missing))}")

        kinds = sorted(originals)
        for number in range(options.count):
            rng = random.Random(f"{options.seed} {number}")
            kind = kinds[number % len(kinds)]
            original, files = rng.choice(originals[kind])
            copy.mkdir()
            for path in files:
                shutil.copy(path, copy)
            (copy / original.name).write_bytes(damaged(original.read_bytes(), rng))
            outcome, said = draw(options.lamina, copy, picture)
            outcomes[kind][outcome] += 1
            failed = outcome not in ("drawn", "refused")
            if failed:
                failures += 1
                shutil.copytree(copy, options.findings / f"damage-{options.seed}-{number}", dirs_exist_ok=True)
            if failed or options.verbose:
                print(f"Copy {number} ({kind}): {outcome}: {said.strip()}", flush=True)
            shutil.rmtree(copy)

    for kind, counts in outcomes.items():
        print(f"{kind}: " + ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    if failures:
        sys.exit(f"{failures} of {options.count} copies failed; they are in {options.findings}")


if __name__ == "__main__":
    main()
