"""Errors of the personalized methods. Run `python -m benchmarks.personalized [TABLES]`.

Tables are simulated from a fixed seed. Every method runs through the public API with its real
noise, so figures vary a little. PE alone is too slow for that at this many runs: its error is
worked out exactly from its own scores, on the same tables.
"""

import sys
import time
from collections import defaultdict

import numpy as np
from scipy.special import softmax

from dpsurvey import personalized as pdp
from dpsurvey.personalized.exponential import count_scores, whole_prices

SHARE = 0.15
SIZES = (1000, 10_000)
# Each draw of the epsilons is planned for once and then used for this many tables.
TABLES_A_PLAN = 50
CAPPED = "Capped weights"
FEATURES = 5


def draw_epsilons(rows, rng):
    kind = rng.choice(3, rows, p=[0.54, 0.37, 0.09])
    return np.choose(kind, [rng.uniform(0.01, 0.2, rows), rng.uniform(0.2, 1, rows), 1.0])


def plans(epsilons):
    """Plan each method at its defaults and at settings tuned here, so that rivals do their best."""
    found = {"Minimum": pdp.minimum(epsilons)}
    for t in (0.05, 0.1, 0.2, 1):
        found[f"Threshold, t = {t}"] = pdp.threshold(epsilons, t)
    for t in (0.05, 0.1, 0.2, 1):
        found[f"Sample, t = {t}"] = pdp.sample(epsilons, t)
    for split in ("privacy_aware", "utility"):
        name = f"Partition, {split}"
        found[name] = pdp.partition(epsilons, split)
        for most in (2, 3, 5):
            found[f"{name}, {most} groups"] = pdp.partition(epsilons, split, max_groups=most)
        found[f"{name}, 3 groups, 3 rounds"] = pdp.partition(
            epsilons, split, max_groups=3, rounds=3
        )
    for most in (2, 3):
        found[f"Partition, utility, {most} groups, weighted by size"] = pdp.partition(
            epsilons, "utility", max_groups=most, weight=lambda size, epsilon: size
        )
    return found


def count_errors(values, epsilons, planned):
    """Return each method's error and squared error against the table's own count."""
    truth, count = values.sum(), pdp.Count(len(values))
    errors = {name: plan.run(values, count) - truth for name, plan in planned.items()}
    errors[CAPPED] = pdp.capped_count(values, epsilons) - truth
    found = {name: (error, error**2) for name, error in errors.items()}
    prices, unit = whole_prices(epsilons)
    chances = softmax(count_scores(values, prices) / (2 * unit))
    misses = np.arange(len(values) + 1) - truth
    return found | {"PE": (chances @ misses, chances @ misses**2)}


def classifier_table(rows, rng):
    features = rng.normal(size=(rows, FEATURES))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    labels = features @ np.linspace(1, -1, FEATURES) + rng.normal(0, 0.2, rows) > 0
    return np.column_stack([features, labels])


def classifier_errors(epsilons, planned, rng):
    train, test = classifier_table(len(epsilons), rng), classifier_table(5000, rng)
    free = {"No privacy": pdp.minimum(np.full(len(epsilons), 1e6))}
    for model in (pdp.LogisticRegression(0.1), pdp.LinearSVM(0.1)):
        for name, plan in (free | planned).items():
            predicted = test[:, :-1] @ plan.run(train, model) > 0
            yield name, type(model).__name__, np.mean(predicted != test[:, -1])


def measure(rows, tables, rng):
    """Return the figures for tables of this many rows, by column and then by method."""
    counts, models = defaultdict(lambda: defaultdict(list)), defaultdict(lambda: defaultdict(list))
    for _ in range(max(1, tables // TABLES_A_PLAN)):
        # Three decimals keep the exact split quick.
        epsilons = np.round(draw_epsilons(rows, rng), 3)
        planned = plans(epsilons)
        cautious = epsilons < 0.2
        # The cautious hold the value three times as often as the rest.
        tilt = np.where(cautious, 3.0, 1.0)
        for run in range(TABLES_A_PLAN):
            for case, chances in (("independent", SHARE), ("tied", SHARE * tilt / tilt.mean())):
                if case == "independent" or run % 5 == 0:
                    values = rng.random(rows) < chances
                    for name, errors in count_errors(values, epsilons, planned).items():
                        counts[case][name].append(errors)
        for _ in range(2):
            for name, model, error in classifier_errors(epsilons, planned, rng):
                models[model][name].append(error)
    mean = {
        case: {name: np.mean(found, axis=0) for name, found in methods.items()}
        for case, methods in (counts | models).items()
    }
    return {
        "RMSE": {name: np.sqrt(square) for name, (_, square) in mean["independent"].items()},
        "Bias, tied": {name: bias for name, (bias, _) in mean["tied"].items()},
        "RMSE, tied": {name: np.sqrt(square) for name, (_, square) in mean["tied"].items()},
        **{model: mean[model] for model in models},
    }


def print_table(results, columns, style):
    keys = [(rows, column) for column in columns for rows in results]
    print("| Method | " + " | ".join(f"{column}, {rows:,}" for rows, column in keys) + " |")
    print("|---" * (len(keys) + 1) + "|")
    for name in results[SIZES[0]][columns[0]]:
        cells = (format(results[rows][column][name], style) for rows, column in keys)
        print(f"| {name} | " + " | ".join(cells) + " |")
    print()


def partition_seconds(rng):
    epsilons = rng.choice(np.linspace(0.001, 1, 1000), 1_000_000)
    for name, work in (
        ("Sorting them (argsort)", lambda: np.argsort(epsilons)),
        ("privacy_aware", lambda: pdp.partition(epsilons)),
        ("utility", lambda: pdp.partition(epsilons, "utility")),
    ):
        start = time.process_time()
        work()
        yield name, time.process_time() - start


def main(tables):
    rng = np.random.default_rng(0)
    results = {rows: measure(rows, tables, rng) for rows in SIZES}
    print_table(results, ["RMSE", "Bias, tied", "RMSE, tied"], ".1f")
    print_table(results, ["LogisticRegression", "LinearSVM"], ".1%")
    for rows, result in results.items():
        rmse = result["RMSE"]
        best = min((name for name in rmse if name.startswith("Partition")), key=rmse.get)
        print(f"{rows:,} rows: capped / best partition = {rmse[CAPPED] / rmse[best]:.2f} ({best})")
    print("\n1,000,000 rows with 1,000 distinct epsilons, CPU seconds:")
    for name, seconds in partition_seconds(rng):
        print(f"{name}: {seconds:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
