"""Path-traced pictures and their cost against the peers'.

Cost is variance times render time: halving it means the same quality in half the time. It counts
only beside a matching picture.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median_low

import numpy as np

from peers.noise import Image, read_pfm, relative_variance
from workloads import (
    PEER,
    Argument,
    Result,
    Workload,
    cornell,
    print_header,
    print_row,
    ratio_range,
    run_json,
    sponza,
    verdict,
)

SAMPLES = 64
BLOCK = 16
BLOCK_SEEDS = 8
STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class Trial:
    workload: Callable[[], Workload]
    depth: int
    sky: float
    peer: tuple[str, ...]
    most_cost: float  # as a share of the peer's
    tolerance: float  # of the mean colour
    exact: bool = False  # both converge to the same picture, so blocks are compared too


TRIALS = {
    "cornell": Trial(cornell, 32, 0, ("embree", "--mode", "pt"), 1 / 3, 0.005, exact=True),
    "atrium": Trial(lambda: sponza("480x270"), 8, 5, ("cycles",), 1 / 2, 0.15),
}


@dataclass(frozen=True)
class Render:
    image: Image
    report: Result


def from_first_camera(workload: Workload, folder: Path) -> Workload:
    lines = workload.cameras.read_text().splitlines()
    cameras = folder / "camera.txt"
    cameras.write_text(next(line for line in lines if line.split("#")[0].strip()) + "\n")
    return replace(workload, cameras=cameras)


def run_pair(limn: Path, trial: Trial, seed: int) -> tuple[Render, Render]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.pfm"
        shared: list[Argument] = [
            *from_first_camera(trial.workload(), Path(folder)).view(),
            *("--spp", str(SAMPLES), "--max-depth", str(trial.depth), "--seed", str(seed)),
            *("-o", output),
        ]

        def render(*command: Argument) -> Render:
            report = run_json(*command)
            return Render(read_pfm(output), report)

        sky = str(trial.sky)
        ours = render(limn, "render", *shared, "--mode", "pt", "--env", sky, "--json", "--quiet")
        peer, *options = trial.peer
        return ours, render(PEER, peer, *shared, *options, "--sky", sky)


def print_mean_color(name: str, trial: Trial, ours: list[Render], peer: list[Render]) -> bool:
    colors = [np.mean([render.image for render in side], (0, 1, 2)) for side in (ours, peer)]
    error = float(max(colors[0] / colors[1] - 1, key=abs))
    agree = abs(error) <= trial.tolerance
    shown = (" ".join(f"{channel:.4f}" for channel in color) for color in colors)
    target = verdict(f"within {trial.tolerance:.1%}", agree)
    print_row(name, "mean colour", *shown, f"{error:+.2%}", "", target)
    return agree


def block_means(renders: list[Render]) -> tuple[Image, Image]:
    """The mean of each block and channel, and the square of its standard error."""
    images = np.array([render.image for render in renders])
    seeds, height, width, channels = images.shape
    blocks = images.reshape(seeds, height // BLOCK, BLOCK, width // BLOCK, BLOCK, channels)
    means = blocks.mean((2, 4))
    return means.mean(0), means.var(0, ddof=1) / seeds


def print_blocks(name: str, trial: Trial, ours: list[Render], peer: list[Render]) -> bool:
    (our_mean, our_error), (peer_mean, peer_error) = block_means(ours), block_means(peer)
    allowed = STANDARD_ERRORS * np.sqrt(our_error + peer_error) + trial.tolerance * peer_mean
    shares = np.abs(our_mean - peer_mean) / np.maximum(allowed, 1e-12)
    worst = float(shares.max())
    target = verdict(f"{STANDARD_ERRORS} standard errors + {trial.tolerance:.1%}", worst <= 1)
    print_row(name, "worst block", "", "", f"{worst:.2f} of that allowed", "", target)
    return worst <= 1


def variance(renders: list[Render]) -> float:
    pairs = zip(renders[::2], renders[1::2], strict=False)
    return mean(relative_variance(a.image, b.image) for a, b in pairs)


def print_cost(name: str, trial: Trial, ours: list[Render], peer: list[Render]) -> None:
    variances = variance(ours), variance(peer)
    noise = variances[0] / variances[1]
    print_row(name, "variance", *(f"{v:.5f}" for v in variances), f"{noise:.2f}x", "", "")

    times = [
        (a.report["render_ms"], b.report["render_ms"]) for a, b in zip(ours, peer, strict=True)
    ]
    ratios = [a / b for a, b in times]
    ratio = median_low(ratios)
    middle = times[ratios.index(ratio)]
    shown = (f"{ms:.0f}" for ms in middle)
    print_row(name, "render_ms", *shown, f"{ratio:.2f}x", ratio_range(ratios), "")

    costs = (f"{v * ms:.2f}" for v, ms in zip(variances, middle, strict=True))
    spread = ratio_range([noise * each for each in ratios])
    target = verdict(f"at most {trial.most_cost:.2f}x", noise * ratio <= trial.most_cost)
    print_row(name, "cost", *costs, f"{noise * ratio:.3f}x", spread, target)


def compare_paths(limn: Path, names: list[str], pair_count: int) -> bool:
    """Returns whether the pictures agree. Each pair of runs has a seed of its own."""
    print_header("Workload", "Figure", "limn", "Peer", "Ratio", "Range", "Target")
    agree = True
    programs = []
    for name in names:
        trial = TRIALS[name]
        seeds = max(pair_count, BLOCK_SEEDS if trial.exact else 2)
        pairs = [run_pair(limn, trial, seed) for seed in range(1, seeds + 1)]
        ours, peer = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        agree &= print_mean_color(name, trial, ours, peer)
        if trial.exact:
            agree &= print_blocks(name, trial, ours, peer)
        print_cost(name, trial, ours, peer)
        programs.append(peer[0].report["peer"])
    print(f"\n{ours[0].report['simd']}; {ours[0].report['threads']} threads;", "; ".join(programs))
    return agree
