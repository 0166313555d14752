"""Frame times against llvmpipe's.

Machines are noisy, so a result is the ratio between runs made back to back, and the median of
several such pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from workloads import (
    PEER_LOOK,
    Result,
    Workload,
    heads,
    print_header,
    print_row,
    ratio_range,
    run_limn,
    run_llvmpipe,
    sensor,
    sponza,
    spot,
    verdict,
)

PHONG = ("--shader", "phong", *PEER_LOOK)
PBR = ("--shader", "pbr", "--shadows", "map")


@dataclass(frozen=True)
class Contest:
    workload: Callable[[], Workload]
    target: float  # how many times as fast limn should be
    options: tuple[str, ...] = ()
    rival_options: tuple[str, ...] = ()  # if there are any, the rival is limn itself with them
    look: tuple[str, ...] = PHONG  # of every run of limn
    is_price: bool = False  # the target is how many times as slow limn may be


CONTESTS = {
    "sponza": Contest(sponza, 5),
    "sensor": Contest(sensor, 8),
    "spot": Contest(spot, 5),
    "heads": Contest(heads, 10),
    "sponza-avx2": Contest(sponza, 3.5, ("--simd", "avx2")),
    "sponza-threads": Contest(sponza, 1.8, ("--threads", "2"), ("--threads", "1")),
    "pbr": Contest(sponza, 3, ("--aa", "1"), look=PBR),
    "aa": Contest(sponza, 1.6, ("--aa", "4"), ("--aa", "1"), look=PBR, is_price=True),
}


@dataclass(frozen=True)
class Pair:
    ours: Result
    rival: Result
    rival_name: str

    @property
    def ratio(self) -> float:
        return float(self.rival["mean_ms"] / self.ours["mean_ms"])


def run_pair(limn: Path, contest: Contest, workload: Workload) -> Pair:
    def bench(options: tuple[str, ...]) -> Result:
        return run_limn(limn, "bench", workload, *contest.look, *options)

    if contest.rival_options:
        name = " ".join(("limn", *contest.rival_options))
        return Pair(bench(contest.options), bench(contest.rival_options), name)

    # limn runs between the peer's two settings, so it is next to whichever is faster.
    direct = run_llvmpipe(workload, "--prepass", "0")
    ours = bench(contest.options)
    prepass = run_llvmpipe(workload, "--prepass", "1")
    pairs = Pair(ours, direct, "llvmpipe"), Pair(ours, prepass, "llvmpipe, depth prepass")
    return min(pairs, key=lambda pair: pair.ratio)


def compare_speed(limn: Path, names: list[str], pair_count: int) -> None:
    """Prints the median pair of each contest, or the lower one of two in the middle."""
    print_header(
        *("Workload", "Back end", "Threads", "limn ms", "Against", "Its ms"),
        *("Ratio", "Range", "Target", "Allocations"),
    )
    machine = set()
    for name in names:
        contest = CONTESTS[name]
        workload = contest.workload()
        pairs = [run_pair(limn, contest, workload) for _ in range(pair_count)]
        pairs.sort(key=lambda pair: pair.ratio)
        median = pairs[(pair_count - 1) // 2]
        ratios = [1 / pair.ratio if contest.is_price else pair.ratio for pair in pairs]
        ratio = ratios[pairs.index(median)]
        if contest.is_price:
            target = verdict(f"at most {contest.target:g}x as slow", ratio <= contest.target)
        else:
            target = verdict(f"{contest.target:g}x", ratio >= contest.target)
        print_row(
            name,
            median.ours["simd"],
            median.ours["threads"],
            f"{median.ours['mean_ms']:.2f}",
            median.rival_name,
            f"{median.rival['mean_ms']:.2f}",
            f"{ratio:.2f}x",
            ratio_range(ratios),
            target,
            max(pair.ours["allocations"] for pair in pairs),
        )
        machine |= {median.ours["cpu"], median.rival.get("peer", median.ours["cpu"])}
    print("\n" + "; ".join(sorted(machine)))
