"""Depth and unlit colour against llvmpipe's, from every camera of a workload.

Renderers may differ in how they filter alpha, so pixels where either shows an alpha-masked material
are left out. Each program finds its own such pixels, by drawing a copy of the scene in which those
materials are black and all others white.
"""

import json
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from peers.noise import read_pfm
from workloads import PEER_LOOK, Argument, Workload, print_header, print_row, run_limn, run_llvmpipe

DEPTH_TOLERANCE = 0.001
LEAST_DEPTH_SHARE = 0.995
LEAST_PSNR = 32

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Picture:
    color: NDArray[np.float64]  # sRGB in 0..255, on black
    depth: NDArray[np.float64]


@dataclass(frozen=True)
class Score:
    depth_share: float
    psnr: float
    surface_psnr: float  # without the background, on which any two renderers agree
    left_out: float


def read_picture(color: Path, depth: Path) -> Picture:
    with Image.open(color) as image:
        return Picture(np.asarray(image.convert("RGB"), np.float64), read_pfm(depth)[..., 0])


def draw_both(limn: Path, workload: Workload, folder: Path) -> tuple[Picture, Picture]:
    """limn's picture and llvmpipe's, of a workload with one camera."""
    color, depth = folder / "color.png", folder / "depth.pfm"
    options: list[Argument] = ["--shader", "texture", "-o", color, "--depth", depth]
    run_limn(limn, "render", workload, *options, *PEER_LOOK)
    ours = read_picture(color, depth)
    run_llvmpipe(workload, *options, "--warmup", "0")
    return ours, read_picture(color, depth)


def mark_masked_materials(scene: Path, folder: Path) -> Path | None:
    """Writes the marked copy of a scene, if it has masked materials. Alpha stays as it is."""
    document = json.loads(scene.read_text()) if scene.suffix == ".gltf" else {}
    materials = document.get("materials", [])
    if not any(material.get("alphaMode") == "MASK" for material in materials):
        return None
    for material in materials:
        surface = material.setdefault("pbrMetallicRoughness", {})
        masked = material.get("alphaMode") == "MASK"
        alpha = surface.get("baseColorFactor", [1, 1, 1, 1])[3]
        surface["baseColorFactor"] = [0, 0, 0, alpha] if masked else [1, 1, 1, alpha]
        if not masked:
            surface.pop("baseColorTexture", None)

    for item in document["buffers"] + document.get("images", []):
        copy = folder / item["uri"]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(scene.parent / item["uri"], copy)
    marked = folder / scene.name
    marked.write_text(json.dumps(document))
    return marked


def masked_pixels(plain: Picture, marked: Picture) -> Mask:
    if not np.array_equal(plain.depth, marked.depth):
        sys.exit("marking the materials changed what is visible")
    black: Mask = marked.color.max(axis=-1) == 0
    return black & (marked.depth > 0)


def psnr(ours: Picture, theirs: Picture, compared: Mask) -> float:
    error = float(np.mean((ours.color[compared] - theirs.color[compared]) ** 2))
    return 10 * math.log10(255**2 / error) if error else math.inf


def score_cameras(limn: Path, workload: Workload, folder: Path) -> Iterator[Score]:
    marked_scene = mark_masked_materials(workload.scene, folder / "marked")
    # llvmpipe's program saves only its last frame, so each camera gets a run of its own.
    single = replace(workload, cameras=folder / "camera.txt")
    for camera in np.loadtxt(workload.cameras, ndmin=2):
        np.savetxt(single.cameras, [camera], "%.9g")
        ours, theirs = draw_both(limn, single, folder)
        compared = np.full(ours.depth.shape, True)
        if marked_scene:
            marked = draw_both(limn, replace(single, scene=marked_scene), folder)
            compared &= ~(masked_pixels(ours, marked[0]) | masked_pixels(theirs, marked[1]))

        close = np.abs(ours.depth - theirs.depth) <= DEPTH_TOLERANCE * theirs.depth
        surface = (ours.depth > 0) | (theirs.depth > 0)
        yield Score(
            depth_share=float(close[compared].mean()),
            psnr=psnr(ours, theirs, compared),
            surface_psnr=psnr(ours, theirs, compared & surface),
            left_out=1 - float(compared.mean()),
        )


def compare_pictures(limn: Path, workloads: dict[str, Workload]) -> bool:
    """Prints the worst figures over each workload's cameras, and returns whether all pass."""
    print_header(
        *("Workload", "Cameras", f"Depth within {DEPTH_TOLERANCE:.1%}", "PSNR"),
        *("PSNR on surfaces", "Left out", "Result"),
    )
    all_passed = True
    for name, workload in workloads.items():
        with tempfile.TemporaryDirectory() as folder:
            scores = list(score_cameras(limn, workload, Path(folder)))
        depth_share, depth_camera = min((score.depth_share, i) for i, score in enumerate(scores))
        decibels, color_camera = min((score.psnr, i) for i, score in enumerate(scores))
        passed = all(s.depth_share >= LEAST_DEPTH_SHARE and s.psnr >= LEAST_PSNR for s in scores)
        all_passed &= passed
        print_row(
            name,
            len(scores),
            f"{depth_share:.3%} (camera {depth_camera})",
            f"{decibels:.1f} dB (camera {color_camera})",
            f"{min(score.surface_psnr for score in scores):.1f} dB",
            f"{max(score.left_out for score in scores):.1%}",
            "passed" if passed else "FAILED",
        )
    print(f"\nThe worst camera counts. Passing takes {LEAST_DEPTH_SHARE:.1%} and {LEAST_PSNR} dB.")
    return all_passed
