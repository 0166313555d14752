"""The workloads, and running limn and its peers on them."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
DATA = Path(os.environ.get("LIMN_DATA", BENCH.parent.parent / "shared/data")).resolve()
PEER = BENCH / "peers/peer"

Argument = str | Path
Result = dict[str, Any]

# What llvmpipe's program has built in, spelled out for limn.
PEER_SETTING = ("--sun", "0.3,0.8,0.5", "--filter", "trilinear", "--background", "#000000")
PEER_LOOK = ("--aa", "1", "--shadows", "off", "--tonemap", "none")


@dataclass(frozen=True)
class Workload:
    scene: Path
    cameras: Path
    size: str
    texture: Path | None = None

    def view(self) -> list[Argument]:
        """The arguments that every program takes."""
        return [self.scene, "--size", self.size, "--cameras", self.cameras]

    def arguments(self) -> list[Argument]:
        """The arguments that both rasterizers take."""
        texture: list[Argument] = ["--texture", self.texture] if self.texture else []
        return [*self.view(), "--near", "0.05", "--far", "1000", *texture]


def run(*command: Argument) -> str:
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode:
        sys.exit(f"status {finished.returncode} from: {' '.join(map(str, command))}")
    return finished.stdout


def run_json(*command: Argument) -> Result:
    return dict(json.loads(run(*command)))


def run_limn(limn: Path, command: str, workload: Workload, *options: Argument) -> Result:
    arguments = [*workload.arguments(), *PEER_SETTING, *options, "--json", "--quiet"]
    return run_json(limn, command, *arguments)


def run_llvmpipe(workload: Workload, *options: Argument) -> Result:
    return run_json(PEER, "llvmpipe", *workload.arguments(), *options)


def sponza(size: str = "1920x1080") -> Workload:
    return Workload(DATA / "scenes/sponza/sponza.gltf", BENCH / "cameras/sponza.txt", size)


def sensor() -> Workload:
    return sponza("128x128")


def spot() -> Workload:
    folder = DATA / "scenes/spot"
    scene, texture = folder / "spot_triangulated_good.obj", folder / "spot_texture.png"
    return Workload(scene, BENCH / "cameras/spot.txt", "1024x1024", texture)


def large_scene(name: str) -> Path:
    """Makes the scene on first use."""
    return Path(run(PEER, "scenes").strip()) / name


def heads() -> Workload:
    return Workload(large_scene("heads.gltf"), BENCH / "cameras/heads.txt", "1920x1080")


def heads_obj(size: str) -> Workload:
    return Workload(large_scene("heads.obj"), BENCH / "cameras/heads-obj.txt", size)


def cornell() -> Workload:
    scene = DATA / "scenes/cornell-mcguire/CornellBox-Original.obj"
    return Workload(scene, BENCH / "cameras/cornell.txt", "256x256")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'MISSED'}"


def ratio_range(ratios: list[float]) -> str:
    return f"{min(ratios):.2f} to {max(ratios):.2f}"
