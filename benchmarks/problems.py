"""Matas and Kittler's five problems, worst case over 50 seeds, and their stamp experiment."""

import numpy as np

import terrazzo as tz
from benchmarks.material import yardstick
from examples.scenes import stamp

SIZES = (128, 181, 256, 362, 512)
LARGE = (2400, 3600)  # beyond one piece


def main():
    problem, accuracy = yardstick("problems").problem, yardstick("scores").matched_accuracy
    print(f"sizes {SIZES}\n{'':<14}{'worst accuracy':>15}{'wrong class counts':>20}{'specks kept':>13}")
    for method in ("fsd", "gt", "hierarchy"):
        for number in range(1, 6):
            rows, count = [], 4 if (method, number) == ("hierarchy", 5) else None
            for image, truth in (problem(number, seed, size) for seed in range(50) for size in SIZES):
                classes = tz.segment(image, method=method, n_classes=count).classes
                own = classes[truth == 3] != np.bincount(classes[truth == 1]).argmax()
                kept = own.mean() if number == 5 else np.nan
                rows.append((accuracy(classes, truth), classes.max() != truth.max() + 1, kept))
            worst, wrong, kept = np.array(rows).T
            specks = f"{kept.min():13.3f}" if number == 5 else ""
            print(f"{method:<10}{number:>4}{worst.min():15.5f}{wrong.sum():20.0f}{specks}")

    for size in LARGE:
        scores, wrong = [], 0
        for number in range(1, 6):
            image, truth = problem(number, size, size)
            classes = tz.segment(image, method="fsd").classes
            scores.append(f"{accuracy(classes, truth):.5f}")
            wrong += classes.max() != truth.max() + 1
        print(f"fsd on blocks, size {size}: accuracy {', '.join(scores)}; {wrong} wrong class counts")

    print(f"{'stamp, 10 seeds':<16}{'regions (7 true)':>17}{'accuracy':>10}{'boundary precision':>20}")
    for method in ("fsd", "gt"):
        rows = []
        for _, filtered, truth in map(stamp, range(10)):
            result = tz.segment(filtered, method=method)
            precision = tz.metrics.evaluate(result.regions, truth + 1).boundaries.precision
            rows.append((result.n_regions, accuracy(result.classes, truth), precision))
        print("{:<16}{:17.1f}{:10.4f}{:20.3f}".format(method, *np.mean(rows, axis=0)))
