"""The time to a given validation error on MNIST, against Optuna and scikit-learn's halving search."""

from __future__ import annotations

import functools
import itertools
import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import ours
from bench.datasets import MNIST
from bench.outcome import Row, Skipped
from bench.peers.pool import require
from bench.session import Session
from bench.space import Search
from bench.suite import Cases, Suite

SECONDS = 45  # for one search
SEEDS = 101  # luck moves a search's time severalfold, and the median of 21 by a tenth
ALL_SECONDS = 600  # for a contestant's searches

# Each contestant gives the seconds it searched for, and the best error it had by then.
Contestant = Callable[[Session, Search], tuple[float, float]]


def in_rounds(search: Search, one_round: Callable[[int], tuple[float, float]]) -> tuple[float, float]:
    seconds, error, rounds = 0.0, 1.0, itertools.count()
    while error > search.goal and seconds < SECONDS:
        round_seconds, round_error = one_round(next(rounds))
        seconds, error = seconds + round_seconds, min(error, round_error)
    return seconds, error


def by_backsweep(session: Session, search: Search, whole: bool = False) -> tuple[float, float]:
    """From the data being loaded, as the peers are timed; or `whole` commands, which also load and report."""
    folder = session.data(MNIST)
    data = {"path": str(folder), "test": 0, "validation": str(next(folder.glob("t10k-images*")))}
    base = {
        "loss": "softmax",
        "batch_size": search.batch_size,
        "epochs": search.epochs,
        "train_size": search.rows,
        "seed": search.seed,
    }
    space = {
        "learning_rate": {"log": search.rates},
        "width": {"choice": search.widths},
        "activation": {"choice": search.activations},
    }

    def one_round(number: int) -> tuple[float, float]:
        draws = {"trials": search.candidates, "seed": search.round_seed(number), "space": space}
        halving = {"factor": search.factor, "first_epochs": 1}
        config = {"data": data, "base": base, "random": draws, "halving": halving, "goal": search.goal}
        run = ours.run(session, config)
        seconds = run.command.seconds if whole else run.timings()["search_seconds"]
        return seconds, min(float(row["validation_error"] or 1) for row in run.results())

    return in_rounds(search, one_round)


def by_optuna(session: Session, search: Search) -> tuple[float, float]:
    require("optuna")
    lanes, path = session.pool.lanes("jax", per_core=True), session.data(MNIST)
    journal: Path = session.new_folder() / "journal.log"
    lanes.each("optuna_search.compile_all", [(search, path)] * len(lanes), session.seconds_left())
    calls = [(search, path, journal, search.round_seed(lane), SECONDS) for lane in range(len(lanes))]
    results: list[tuple[float, float]] = lanes.each(
        "optuna_search.search_until", calls, session.seconds_left()
    )
    reached = [result for result in results if result[1] <= search.goal]
    return min(reached) if reached else min(results, key=lambda result: result[1])


def by_sklearn(session: Session, search: Search) -> tuple[float, float]:
    lanes, path = session.pool.lanes("sklearn", per_core=False), session.data(MNIST)

    def one_round(number: int) -> tuple[float, float]:
        call = (search, path, search.round_seed(number), session.cores)
        result: tuple[float, float] = lanes.each("sklearn_search.halve", [call], session.seconds_left())[0]
        return result

    return in_rounds(search, one_round)


# Each contestant with its library's own factor, and as tuned; bench/README.md says how.
CASES: dict[str, tuple[Contestant, Search]] = {
    "backsweep_tuned": (by_backsweep, Search(factor=9)),
    "backsweep_default": (by_backsweep, Search(factor=3)),
    "backsweep_tuned_commands": (functools.partial(by_backsweep, whole=True), Search(factor=9)),
    "optuna_tuned": (by_optuna, Search(factor=5, bootstrap=1)),
    "optuna_default": (by_optuna, Search(factor=4)),
    "sklearn_factor_9": (by_sklearn, Search(factor=9)),
    "sklearn_default": (by_sklearn, Search(factor=3)),
}


def measure(session: Session, name: str) -> Row:
    if session.gpu or not (session.peers or name.startswith("backsweep")):
        raise Skipped("it compares CPUs" if session.gpu else "--only-us")
    contestant, search = CASES[name]
    if session.tiny:
        search = replace(search, goal=0.8, rows=320, widths=(4, 8))
    searches = (replace(search, seed=seed) for seed in itertools.count())
    results = session.repeat(lambda: contestant(session, next(searches)), ALL_SECONDS, SEEDS)
    missed = sum(error > search.goal for _, error in results)
    row: Row = {"goal": search.goal, "searches": results, "count": len(results)}
    times = [seconds for seconds, _ in results]
    row.update(
        seconds=statistics.median(times), mean=statistics.mean(times), least=min(times), most=max(times)
    )
    if missed:
        row["notes"] = [
            f"{missed} of {len(results)} searches were stopped short of the goal, and count as they stood"
        ]
    alike = "backsweep_default" if name.endswith("default") else "backsweep_tuned"
    return ours.relative_to(row, session.rows[SEARCH.name].get(alike))


def cases(session: Session) -> Cases:
    return {name: functools.partial(measure, session, name) for name in CASES}


SEARCH = Suite(
    "search",
    "The time to a given validation error on MNIST, over one space; the target is 5×",
    cases,
    {
        "goal": "{goal:.1%}",
        "median": "{seconds:.3g} s",
        "mean": "{mean:.3g} s",
        "range": "{least:.3g}–{most:.3g} s",
        "searches": "{count}",
        "over ours, set alike": "{relative:.1f}×",
    },
)
