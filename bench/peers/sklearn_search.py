"""scikit-learn's HalvingRandomSearchCV with epochs as its resource, one validation split and no refit."""

from __future__ import annotations

import time
from pathlib import Path

import joblib
import numpy as np
from scipy.stats import loguniform
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingRandomSearchCV, PredefinedSplit

from bench.datasets import MNIST
from bench.peers import arrays
from bench.peers.sklearn_fit import activation_name, classifier
from bench.space import Search
from bench.workloads import Trial


def halve(search: Search, path: Path, seed: int, cores: int) -> tuple[float, float]:
    """One round's seconds and best error."""
    data = arrays.load(MNIST, path)
    x = np.concatenate([data.x[: search.rows], data.check_x])
    labels = np.concatenate([data.targets[: search.rows].argmax(1), data.check_labels])
    halving = HalvingRandomSearchCV(
        classifier(Trial(search.rows, batch_size=search.batch_size, epochs=search.epochs, seed=search.seed)),
        {
            "learning_rate_init": loguniform(*search.rates),
            "hidden_layer_sizes": [(width,) for width in search.widths],
            "activation": [activation_name(name) for name in search.activations],
        },
        n_candidates=search.candidates,
        factor=search.factor,
        resource="max_iter",
        min_resources=1,
        max_resources=search.epochs,
        cv=PredefinedSplit(np.where(np.arange(len(x)) < search.rows, -1, 0)),
        refit=False,
        return_train_score=False,
        random_state=seed,
        n_jobs=cores,
    )
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        joblib.Parallel(cores)(joblib.delayed(classifier)(Trial(1)) for _ in range(4 * cores))  # the imports
        start = time.perf_counter()
        halving.fit(x, labels)
    return time.perf_counter() - start, 1 - float(np.nanmax(halving.cv_results_["mean_test_score"]))
