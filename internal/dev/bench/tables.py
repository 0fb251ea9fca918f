"""Writes public tables as CSV and scores scikit-learn's standardised MLP on them.

    /usr/bin/python3 internal/dev/bench/tables.py DIR [--seeds 3] [--only iris,spam]

Each table becomes DIR/NAME-train.csv and DIR/NAME-test.csv, with a header and
the class in the last column, "label". The output is one JSON object:

    {"tables": [{"name", "train", "test", "train_rows", "test_rows", "features",
                 "classes", "sklearn_errors", "sklearn_error", "sklearn_seconds"}],
     "skipped": {NAME: why}}

The data comes from these Debian packages; a table whose package is missing is skipped:

    python3-sklearn        iris, wine, breast_cancer, digits
    r-cran-mlbench         sonar, glass, vehicle, pima, dna, satellite, shuttle
    r-cran-kernlab         spam
    python3-rdata          reads the files of the two R packages
    dataset-fashion-mnist  fashion (its first 16,000 training images)

R itself is not needed: `apt-get download` the data packages, `dpkg -x` them
into one folder, and name that with --root.

Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando
Research). The others are from the UCI Machine Learning Repository; each
package's documentation credits their authors.
"""

from __future__ import annotations

import argparse
import csv
import gzip
import json
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TEST_SHARE = 0.25
FASHION_ROWS = 16_000


@dataclass(frozen=True)
class Table:
    features: NDArray[np.float64]
    labels: NDArray[np.str_]

    def split(self) -> tuple[Table, Table]:
        rows = np.arange(len(self.labels))
        train, test = train_test_split(rows, test_size=TEST_SHARE, stratify=self.labels, random_state=0)
        return Table(self.features[train], self.labels[train]), Table(self.features[test], self.labels[test])

    def write(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow([f"x{column + 1}" for column in range(self.features.shape[1])] + ["label"])
            for row, label in zip(self.features.tolist(), self.labels):
                writer.writerow([f"{value:.9g}" for value in row] + [label])


@dataclass(frozen=True)
class Score:
    name: str
    train: str
    test: str
    train_rows: int
    test_rows: int
    features: int
    classes: int
    sklearn_errors: list[float]
    sklearn_error: float
    sklearn_seconds: float


def from_sklearn(name: str) -> Table:
    bunch = getattr(datasets, f"load_{name}")()
    return Table(bunch.data, np.asarray(bunch.target_names)[bunch.target].astype(str))


def from_r(root: Path, package: str, name: str, label: str) -> Table:
    import rdata  # Here, so that the other tables work without it.

    content = (root / "usr/lib/R/site-library" / package / "data" / f"{name}.rda").read_bytes()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unknown encoding")
        frame = rdata.conversion.convert(rdata.parser.parse_data(content))[name]
    return Table(frame.drop(columns=label).to_numpy().astype(np.float64), frame[label].to_numpy().astype(str))


def fashion(root: Path) -> Table:
    def read(name: str, header_bytes: int, count: int) -> NDArray[np.uint8]:
        with gzip.open(root / "usr/share/datasets/fashion-mnist" / name) as file:
            return np.frombuffer(file.read(header_bytes + count), dtype=np.uint8, offset=header_bytes)

    images = read("train-images-idx3-ubyte.gz", 16, FASHION_ROWS * 784).reshape(FASHION_ROWS, 784)
    return Table(images.astype(np.float64), read("train-labels-idx1-ubyte.gz", 8, FASHION_ROWS).astype(str))


def loaders(root: Path) -> dict[str, Callable[[], Table]]:
    mlbench = partial(from_r, root, "mlbench")
    return {
        **{name: partial(from_sklearn, name) for name in ("iris", "wine", "breast_cancer", "digits")},
        "sonar": partial(mlbench, "Sonar", "Class"),
        "glass": partial(mlbench, "Glass", "Type"),
        "vehicle": partial(mlbench, "Vehicle", "Class"),
        "pima": partial(mlbench, "PimaIndiansDiabetes", "diabetes"),
        "dna": partial(mlbench, "DNA", "Class"),
        "satellite": partial(mlbench, "Satellite", "classes"),
        "shuttle": partial(mlbench, "Shuttle", "Class"),
        "spam": partial(from_r, root, "kernlab", "spam", "type"),
        "fashion": partial(fashion, root),
    }


def sklearn_error(train: Table, test: Table, seed: int) -> float:
    model = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(train.features, train.labels)
    return 1 - float(model.score(test.features, test.labels))


def score(name: str, table: Table, folder: Path, seeds: int) -> Score:
    train, test = table.split()
    train_path, test_path = folder / f"{name}-train.csv", folder / f"{name}-test.csv"
    train.write(train_path)
    test.write(test_path)
    start = time.perf_counter()
    errors = [sklearn_error(train, test, seed) for seed in range(1, seeds + 1)]
    return Score(
        name=name,
        train=str(train_path),
        test=str(test_path),
        train_rows=len(train.labels),
        test_rows=len(test.labels),
        features=table.features.shape[1],
        classes=len(set(table.labels)),
        sklearn_errors=errors,
        sklearn_error=sum(errors) / seeds,
        sklearn_seconds=(time.perf_counter() - start) / seeds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where the CSV files go")
    parser.add_argument("--seeds", type=int, default=3, help="fit with seeds 1 to this (default 3)")
    parser.add_argument("--only", help="table names, with commas between them")
    parser.add_argument("--root", type=Path, default=Path("/"), help="where the data packages are unpacked (default /)")
    arguments = parser.parse_args()

    available = loaders(arguments.root)
    names: list[str] = arguments.only.split(",") if arguments.only else list(available)
    if unknown := [name for name in names if name not in available]:
        parser.error(f"there is no table {unknown[0]}: choose from {', '.join(available)}")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    scores: list[Score] = []
    skipped: dict[str, str] = {}
    for name in names:
        try:
            table = available[name]()
        except (FileNotFoundError, ImportError) as error:
            skipped[name] = str(error)
            continue
        scores.append(score(name, table, arguments.folder, arguments.seeds))
    print(json.dumps({"tables": [asdict(each) for each in scores], "skipped": skipped}, indent=2))


if __name__ == "__main__":
    main()
