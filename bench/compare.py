#!/usr/bin/python3
"""Compares limn with llvmpipe and prints Markdown tables. Needs NumPy and Pillow.

The scenes are read from LIMN_DATA, by default ../shared/data beside the checkout.
"""

import argparse
import sys
from pathlib import Path

from pictures import compare_pictures
from speed import CONTESTS, compare_speed
from workloads import BENCH, DATA, sponza, spot

PICTURES = {"sponza": sponza(), "spot": spot()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    speed = commands.add_parser("speed", help="frame times; run it on a quiet machine")
    speed.add_argument("--pairs", type=int, default=3, help="back-to-back pairs of runs (3)")
    pictures = commands.add_parser("pictures", help="depth and colour; fails if they disagree")
    for command, known in ((speed, list(CONTESTS)), (pictures, list(PICTURES))):
        command.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(known))
        command.add_argument("--limn", type=Path, default=BENCH.parent / "build/limn")
        command.set_defaults(known=known)

    arguments = parser.parse_args()
    arguments.names = arguments.names or arguments.known
    for name in set(arguments.names) - set(arguments.known):
        parser.error(f"unknown workload {name}; there are {', '.join(arguments.known)}")
    if arguments.command == "speed" and arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    limn = arguments.limn.resolve()
    if not limn.is_file():
        sys.exit(f"{limn} is missing: run make, or give --limn")
    if not DATA.is_dir():
        sys.exit(f"{DATA} is missing: set LIMN_DATA to the folder that holds scenes/")

    if arguments.command == "speed":
        compare_speed(limn, arguments.names, arguments.pairs)
    elif not compare_pictures(limn, {name: PICTURES[name] for name in arguments.names}):
        sys.exit(1)


if __name__ == "__main__":
    main()
