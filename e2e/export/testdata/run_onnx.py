"""Checks each FOLDER/model.onnx, runs it on FOLDER/rows.csv, and writes FOLDER/onnx.json.

The rows have a cell for each input, in order, and no header.
"""

import csv
import json
import math
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def number(cell: str) -> float:
    if cell in ("", "NA", "?"):
        return math.nan
    try:
        return float(cell)
    except ValueError:
        at = datetime.fromisoformat(cell)
        return at.replace(tzinfo=at.tzinfo or UTC).timestamp()


def run(folder: Path) -> None:
    path = folder / "model.onnx"
    onnx.checker.check_model(path, full_check=True)
    assert {node.domain for node in onnx.load(path).graph.node} <= {"", "ai.onnx.ml"}
    session = onnxruntime.InferenceSession(path)

    with open(folder / "rows.csv", encoding="utf-8", newline="") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    inputs = {}
    for declared, cells in zip(session.get_inputs(), columns, strict=True):
        assert declared.shape == ["rows", 1]
        if declared.type == "tensor(string)":
            inputs[declared.name] = np.array(cells, dtype=object)[:, None]
        else:
            inputs[declared.name] = np.array([[number(cell)] for cell in cells])

    def first(rows: int) -> list[np.ndarray]:
        return session.run(None, {name: x[:rows] for name, x in inputs.items()})

    outputs = first(len(columns[0]))
    for none, one, every in zip(first(0), first(1), outputs, strict=True):
        assert none.shape == (0, *every.shape[1:])
        assert one.shape == (1, *every.shape[1:])
        if one.dtype != object:
            np.testing.assert_allclose(one, every[:1], rtol=1e-6, atol=1e-9)

    # The numbers go as text, since JSON has no NaN.
    result = {
        "inputs": list(inputs),
        "outputs": [declared.name for declared in session.get_outputs()],
        "labels": json.loads(session.get_modelmeta().custom_metadata_map.get("labels", "null")),
        "rows": [[str(x) for x in row] for row in np.column_stack(outputs).tolist()],
    }
    (folder / "onnx.json").write_text(json.dumps(result))


for name in sys.argv[1:]:
    print(name, file=sys.stderr, flush=True)
    run(Path(name))
