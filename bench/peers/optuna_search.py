"""Optuna's default sampler and its halving pruner over the JAX trainer, in one process on each core."""

from __future__ import annotations

import copy
import functools
import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from bench.datasets import MNIST
from bench.peers import arrays
from bench.peers.forms import Form
from bench.peers.jax_steps import Trainer
from bench.peers.problem import Problem
from bench.space import Search
from bench.workloads import Trial

optuna.logging.set_verbosity(optuna.logging.ERROR)


@functools.cache
def compiled(rows: int, batch_size: int, epochs: int, path: Path, width: int, activation: str) -> Trainer:
    """In the form that is fastest for one trial of this space, with its sample orders ready."""
    trial = Trial(rows, (width,), activation, "softmax", "sgd", 0, 0, batch_size, epochs)
    trainer = Trainer(Problem([trial], MNIST, arrays.load(MNIST, path), Form("jax_steps", transposed=True)))
    trainer.reset()
    trainer.weights()
    return trainer


def started(search: Search, path: Path, width: int, activation: str, rate: float) -> Trainer:
    trainer = copy.copy(compiled(search.rows, search.batch_size, search.epochs, path, width, activation))
    trial = replace(trainer.problem.first, learning_rate=rate, seed=search.seed)
    problem = replace(trainer.problem, trials=[trial])
    trainer.rates, trainer.initial = trainer.network.put(problem.rates()), problem.initial_weights()
    trainer.reset()
    return trainer


def epoch_errors(search: Search, trainer: Trainer) -> Iterator[float]:
    stretches, count = trainer.stretches, len(trainer.stretches) // search.epochs
    for epoch in range(search.epochs):
        trainer.stretches = stretches[epoch * count : (epoch + 1) * count]
        trainer.train()
        yield trainer.problem.scores(trainer.weights())[0]["error"]


def compile_all(search: Search, path: Path) -> None:
    for width, activation in itertools.product(search.widths, search.activations):
        started(search, path, width, activation, 0)


def search_until(search: Search, path: Path, journal: Path, seed: int, limit: float) -> tuple[float, float]:
    """This process's seconds and best error, in a search that ends when any process is at the goal."""
    study = optuna.create_study(
        study_name="search",
        storage=JournalStorage(JournalFileBackend(str(journal))),
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.SuccessiveHalvingPruner(
            min_resource=1, reduction_factor=search.factor, bootstrap_count=search.bootstrap
        ),
        load_if_exists=True,
    )
    reached = journal.with_name("reached")
    start, best = time.perf_counter(), 1.0

    def objective(trial: Any) -> float:
        nonlocal best
        width = trial.suggest_categorical("width", search.widths)
        activation = trial.suggest_categorical("activation", search.activations)
        rate = trial.suggest_float("learning_rate", *search.rates, log=True)
        for epoch, error in enumerate(
            epoch_errors(search, started(search, path, width, activation, rate)), 1
        ):
            best = min(best, error)
            if best <= search.goal:
                reached.touch()
            if reached.exists():
                study.stop()
                break
            trial.report(error, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return error

    study.optimize(objective, timeout=limit)
    return time.perf_counter() - start, best
