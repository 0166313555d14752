"""From a model's file to its picture: the whole process's time and memory, against the peers'."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from PIL import Image

from workloads import (
    DATA,
    PEER,
    Argument,
    large_scene,
    print_header,
    print_row,
    ratio_range,
    run,
    sponza,
    spot,
    verdict,
)

SIDE = 512
MOST_TIME = 1 / 3
MOST_PNG_SIZE = 1.5
ZLIB_DEFAULT_LEVEL = 6


@dataclass(frozen=True)
class Errand:
    model: Callable[[], Path]
    rivals: tuple[str, ...]  # of which the faster counts
    is_large: bool = False  # then limn should also need less memory than f3d


# llvmpipe's program reads only base colour textures, so it is no rival on models that have others.
ERRANDS = {
    "spot": Errand(lambda: spot().scene, ("llvmpipe", "f3d")),
    "helmet": Errand(lambda: DATA / "gltf/DamagedHelmet/glTF/DamagedHelmet.gltf", ("f3d",)),
    "sponza": Errand(lambda: sponza().scene, ("f3d",)),
    "heads-obj": Errand(lambda: large_scene("heads.obj"), ("llvmpipe", "f3d"), is_large=True),
    "heads-stl": Errand(lambda: large_scene("heads.stl"), ("llvmpipe", "f3d"), is_large=True),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


Round = dict[str, Cost]  # by program


@contextmanager
def virtual_display() -> Iterator[str]:
    """Runs an X server of its own, on a free display and without a TCP listener."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                sys.exit("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()


def measure(command: list[Argument], picture: Path) -> Cost:
    """GNU time starts the program, since a child of this one would count Python's memory too."""
    report = picture.with_suffix(".txt")
    picture.unlink(missing_ok=True)
    start = time.perf_counter()
    run("time", "--format=%M", "--output", report, *command)
    seconds = time.perf_counter() - start
    if not picture.is_file():
        sys.exit(f"{command[0]} wrote no picture")
    return Cost(seconds, int(report.read_text()) * 1024 / 1e6)


def run_round(limn: Path, model: Path, folder: Path) -> Round:
    """limn runs between the peers, so it is next to both."""
    size = f"{SIDE}x{SIDE}"
    first_frame: list[Argument] = ["--cameras", spot().cameras, "--frames", "1", "--warmup", "0"]
    pictures = {name: folder / f"{name}.png" for name in ("llvmpipe", "limn", "f3d")}
    commands: dict[str, list[Argument]] = {
        "llvmpipe": [
            PEER,
            "llvmpipe",
            model,
            *first_frame,
            "--size",
            size,
            "-o",
            pictures["llvmpipe"],
        ],
        "limn": [limn, "render", model, "--size", size, "--quiet", "-o", pictures["limn"]],
        "f3d": ["f3d", model, f"--resolution={SIDE},{SIDE}", f"--output={pictures['f3d']}"],
    }
    return {name: measure(command, pictures[name]) for name, command in commands.items()}


def median_cost(rounds: list[Round], program: str) -> Cost:
    costs = [each[program] for each in rounds]
    return Cost(median_low(c.seconds for c in costs), median_low(c.megabytes for c in costs))


def png_size_ratio(picture: Path) -> float:
    packed = io.BytesIO()
    with Image.open(picture) as image:
        image.save(packed, "PNG", compress_level=ZLIB_DEFAULT_LEVEL)
    return picture.stat().st_size / packed.tell()


def print_errand(name: str, rounds: list[Round], png_ratio: float) -> None:
    errand = ERRANDS[name]
    costs = {program: median_cost(rounds, program) for program in ("limn", "llvmpipe", "f3d")}
    rival = min(errand.rivals, key=lambda program: costs[program].seconds)
    ratios = [each["limn"].seconds / each[rival].seconds for each in rounds]
    ratio = median_low(ratios)
    is_leaner = costs["limn"].megabytes < costs["f3d"].megabytes
    print_row(
        name,
        *(f"{cost.seconds:.3f} s, {cost.megabytes:.0f} MB" for cost in costs.values()),
        f"{ratio:.2f}x {rival}'s",
        ratio_range(ratios),
        verdict(f"at most {MOST_TIME:.2f}x", ratio <= MOST_TIME),
        verdict("below f3d's", is_leaner) if errand.is_large else "",
        f"{png_ratio:.2f}x; " + verdict(f"at most {MOST_PNG_SIZE}x", png_ratio <= MOST_PNG_SIZE),
    )


def compare_files(limn: Path, names: list[str], round_count: int) -> None:
    """Prints medians. An untimed round builds the peer and fills the page cache."""
    if not all(map(shutil.which, ("f3d", "Xvfb", "time"))):
        sys.exit("this needs the packages f3d, xvfb and time")
    print_header(
        *("File", "limn", "llvmpipe", "f3d", "Time", "Range", "Target", "Memory", "PNG over zlib's")
    )
    with virtual_display() as display, tempfile.TemporaryDirectory() as folder:
        os.environ["DISPLAY"] = display
        for name in names:
            model = ERRANDS[name].model()
            _, *rounds = (run_round(limn, model, Path(folder)) for _ in range(1 + round_count))
            print_errand(name, rounds, png_size_ratio(Path(folder) / "limn.png"))
