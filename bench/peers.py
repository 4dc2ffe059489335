"""Times one Python peer: peers.py JOB FILE ROWS COLUMNS [ALPHA].

FILE holds the outcome, the weights, the predictors by column and their penalty factors, as doubles.
The output is the median seconds, then the numbers to compare.
"""

import os
import statistics
import sys
import time
import warnings

import numpy as np


def firth(x, y, weights):
    from firthmodels import FirthLogisticRegression

    return FirthLogisticRegression().fit(x, y, sample_weight=weights)


def estimate(x, y, weights, _factors):
    return firth(x, y, weights).coef_


def profile(x, y, weights, _factors):
    model = firth(x, y, weights)
    model.lrt()
    return model.conf_int(method="pl")[: x.shape[1]].ravel(order="F")


def lasso(x, y, weights, factors, alpha=1):
    import adelie

    ratio = 1e-2 if x.shape[0] < x.shape[1] else 1e-4
    glm = adelie.glm.binomial(y, weights=weights / weights.sum())
    adelie.grpnet(x, glm, alpha=float(alpha), penalty=factors, min_ratio=ratio, progress_bar=False)
    return []


def main(job, file, rows, columns, *settings):
    warnings.simplefilter("ignore")
    values, factors = np.split(np.fromfile(file), [-int(columns)])
    table = values.reshape(-1, int(rows)).T
    y, weights, x = table[:, 0].copy(), table[:, 1].copy(), table[:, 2:]
    if job == "lasso":
        # adelie does not standardise; doing it here leaves that out of its time.
        x = np.asfortranarray((x - x.mean(0)) / x.std(0))
    run = {"estimate": estimate, "profile": profile, "lasso": lasso}[job]

    # Compile and load before timing.
    noise = np.random.default_rng(0).normal(size=(50, 3))
    run(np.asfortranarray(noise[:, 1:]), (noise[:, 0] > 0).astype(float), np.ones(50), np.ones(2))
    times = []
    now = time.process_time if os.environ.get("BENCH_CLOCK") == "cpu" else time.perf_counter
    while sum(times) < 0.4 or (len(times) < 3 and sum(times) < 3):
        started = now()
        value = run(x, y, weights, factors, *settings)
        times.append(now() - started)
    print(statistics.median(times), *value)


if __name__ == "__main__":
    main(*sys.argv[1:])
