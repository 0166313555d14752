#!/usr/bin/python3
"""Compares limn with its peers and prints Markdown tables. Needs NumPy and Pillow.

The scenes are read from LIMN_DATA, by default ../shared/data beside the checkout. Times need a
quiet machine.
"""

import argparse
import sys
from pathlib import Path

from files import ERRANDS, compare_files
from paths import TRIALS, compare_paths
from pictures import compare_pictures
from rays import SCENES, compare_rays
from speed import CONTESTS, compare_speed
from workloads import BENCH, DATA, sponza, spot

PICTURES = {"sponza": sponza(), "spot": spot()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, known, summary in (
        ("pictures", list(PICTURES), "depth and colour against llvmpipe; fails if they disagree"),
        ("speed", list(CONTESTS), "frame times against llvmpipe"),
        ("files", list(ERRANDS), "from a file to its picture, against llvmpipe and f3d"),
        ("rays", list(SCENES), "ray queries against Embree; fails if the hits disagree"),
        ("paths", list(TRIALS), "path tracing against Embree and Cycles; fails if they disagree"),
    ):
        command = commands.add_parser(name, help=summary)
        if name != "pictures":
            command.add_argument("--pairs", type=int, default=3, help="back-to-back runs (3)")
        command.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(known))
        command.add_argument("--limn", type=Path, default=BENCH.parent / "build/limn")
        command.set_defaults(known=known)

    arguments = parser.parse_args()
    arguments.names = arguments.names or arguments.known
    for name in set(arguments.names) - set(arguments.known):
        parser.error(f"unknown workload {name}; there are {', '.join(arguments.known)}")
    if arguments.command != "pictures" and arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    limn = arguments.limn.resolve()
    if not limn.is_file():
        sys.exit(f"{limn} is missing: run make, or give --limn")
    if not DATA.is_dir():
        sys.exit(f"{DATA} is missing: set LIMN_DATA to the folder that holds scenes/")

    agree = True
    if arguments.command == "speed":
        compare_speed(limn, arguments.names, arguments.pairs)
    elif arguments.command == "files":
        compare_files(limn, arguments.names, arguments.pairs)
    elif arguments.command == "rays":
        agree = compare_rays(limn, arguments.names, arguments.pairs)
    elif arguments.command == "paths":
        agree = compare_paths(limn, arguments.names, arguments.pairs)
    else:
        agree = compare_pictures(limn, {name: PICTURES[name] for name in arguments.names})
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
