"""Ray queries against Embree's, on the same rays."""

from collections.abc import Callable
from pathlib import Path
from statistics import median_low

from workloads import (
    PEER,
    Result,
    Workload,
    heads_obj,
    print_header,
    print_row,
    ratio_range,
    run_json,
    sponza,
    verdict,
)

SIZE = "1024x576"
SCENES: dict[str, Callable[[str], Workload]] = {"sponza": sponza, "heads": heads_obj}

LEAST_SPEED = 0.9
MOST_BUILD_TIME = 1.5
MOST_BYTES = 100
TOLERANCE = 0.005

Pair = tuple[Result, Result]  # limn's and Embree's


def run_pair(limn: Path, workload: Workload) -> Pair:
    arguments = [*workload.view(), "--mode", "rays"]
    ours = run_json(limn, "bench", *arguments, "--json", "--quiet")
    return ours, run_json(PEER, "embree", *arguments)


def print_timing(name: str, key: str, pairs: list[Pair]) -> None:
    ratios = [ours[key] / peer[key] for ours, peer in pairs]
    ratio = median_low(ratios)
    ours, peer = pairs[ratios.index(ratio)]
    if key == "build_ms":
        target = verdict(f"at most {MOST_BUILD_TIME}x", ratio <= MOST_BUILD_TIME)
    else:
        target = verdict(f"at least {LEAST_SPEED}x", ratio >= LEAST_SPEED)
    figures = f"{ours[key]:.2f}", f"{peer[key]:.2f}", f"{ratio:.2f}x", ratio_range(ratios)
    print_row(name, key, *figures, target)


def print_size(name: str, ours: Result) -> None:
    size = ours["tree_bytes"] / ours["triangles"]
    target = verdict(f"at most {MOST_BYTES}", size <= MOST_BYTES)
    print_row(name, "bytes a triangle", f"{size:.1f}", "", "", "", target)


def print_agreement(name: str, key: str, ours: Result, peer: Result) -> bool:
    error = float(ours[key] / peer[key] - 1)
    agree = abs(error) <= TOLERANCE
    figures = f"{ours[key]:.5f}", f"{peer[key]:.5f}", f"{error:+.3%}", ""
    print_row(name, key, *figures, verdict(f"within {TOLERANCE:.1%}", agree))
    return agree


def compare_rays(limn: Path, names: list[str], pair_count: int) -> bool:
    """Returns whether the two found the same hits."""
    print_header("Workload", "Figure", "limn", "Embree", "Ratio", "Range", "Target")
    agree = True
    for name in names:
        workload = SCENES[name](SIZE)
        pairs = [run_pair(limn, workload) for _ in range(pair_count)]
        ours, peer = pairs[0]
        for key in ("primary_mrays", "diffuse_mrays", "shadow_mrays", "build_ms"):
            print_timing(name, key, pairs)
        print_size(name, ours)
        for key in ("diffuse_hit_share", "diffuse_mean_distance"):
            agree &= print_agreement(name, key, ours, peer)
    print(f"\n{ours['cpu']}; {ours['simd']}; {ours['threads']} threads; {peer['peer']}")
    return agree
