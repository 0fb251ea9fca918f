"""Writes this folder's samples with pyarrow, pandas and openpyxl: write.py FOLDER_OF_OTHER_WRITERS_FILES.

pyarrow.txt gets a digest of what pyarrow reads from each of the other writers' files, so that the
tests need neither pyarrow nor a copy of those files.
"""

# Times without a zone are among the cases, and the only kind that a workbook has.
# ruff: noqa: DTZ001

import hashlib
import struct
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

HERE = Path(__file__).parent


def write_types() -> None:
    noon, midnight = datetime(2024, 2, 29, 12, 30, 15, 250000), datetime(1969, 12, 31)
    columns = {
        "int8": pa.array([-128, 127, None], pa.int8()),
        "uint32": pa.array([2**32 - 1, 0, None], pa.uint32()),
        "int64": pa.array([2**53 + 1, -(2**63), None], pa.int64()),
        "uint64": pa.array([2**64 - 1, 1, None], pa.uint64()),
        "half": pa.array(np.array([0.1, -1000, np.nan], np.float16)),
        "single": pa.array([1.1, 1e-20, None], pa.float32()),
        "double": pa.array([0.1 + 0.2, float("-inf"), float("nan")]),
        "price": pa.array([Decimal("12.34"), Decimal("-0.05"), None], pa.decimal128(9, 2)),
        "wide": pa.array([Decimal("-123456789012345678901234.5678"), Decimal(1), None], pa.decimal128(38, 4)),
        "flag": pa.array([True, False, None]),
        "day": pa.array([date(2024, 2, 29), date(1899, 1, 1), None]),
        "clock": pa.array([time(9, 5), time(23, 59, 59, 5000), None], pa.time32("ms")),
        "ms": pa.array([noon, midnight, None], pa.timestamp("ms")),
        "us": pa.array([noon, midnight, None], pa.timestamp("us", "UTC")),
        "ns": pa.array([1, -1, None], pa.timestamp("ns")),
        "word": pa.array([" café ", "1,234.5", None]),
        "choice": pa.array(["red", "red", None]).dictionary_encode(),
        "list": pa.array([[1], [], None]),
        "point": pa.array([{"x": 1}, {"x": 2}, None]),
    }
    table = pa.table(columns)
    pq.write_table(table, HERE / "types.parquet", store_schema=False, write_statistics=False)
    encodings = dict.fromkeys(["int8", "uint32", "int64", "day", "ms"], "DELTA_BINARY_PACKED")
    encodings |= {"word": "DELTA_BYTE_ARRAY", "choice": "DELTA_LENGTH_BYTE_ARRAY", "double": "BYTE_STREAM_SPLIT"}
    pq.write_table(
        table,
        HERE / "types-v2.parquet",
        store_schema=False,
        write_statistics=False,
        data_page_version="2.0",
        compression="zstd",
        use_dictionary=False,
        column_encoding=encodings,
        store_decimal_as_integer=True,
        write_page_checksum=True,
    )
    pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": ["a", "b", "a"]}, index=[7, 3, 4]).to_parquet(HERE / "index.parquet")
    pq.write_table(pa.table({"x": [0.5], "colour": [None]}), HERE / "null.parquet", store_schema=False)


def write_workbooks() -> None:
    for name, epoch in (("1900.xlsx", CALENDAR_WINDOWS_1900), ("1904.xlsx", CALENDAR_MAC_1904)):
        book = openpyxl.Workbook()
        book.epoch = epoch
        sheet = book.worksheets[0]
        sheet.append(["day", "moment", "clock", "lasted", "flag"])
        sheet.append([date(2024, 2, 29), datetime(2024, 2, 29, 12, 30, 15, 250000), time(9, 5), timedelta(hours=36), True])
        sheet.append([date(1904, 1, 2), datetime(1999, 12, 31, 23, 59, 59), time(0, 0), timedelta(hours=6), False])
        book.create_sheet("sums").append([1, 2, "=A1+B1"])
        book.save(HERE / name)


def canonical(value: Any) -> str:
    """A number's bits in hexadecimal, and anything else as the reader should spell it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    text = value.decode() if isinstance(value, bytes) else str(value)
    try:
        return struct.pack(">d", float(text) + 0.0).hex()
    except ValueError:
        return text.strip()


def cells(column: Any) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        texts = [str(t).rstrip("0").rstrip(".").removesuffix("T00:00:00") for t in column.to_numpy()]
        # Spark stored a date in the year 290,000 by an overflow, which pyarrow does not undo.
        texts = ["290000-12-30T23:00:00" if t.startswith("-225829-") else t for t in texts]
        return [None if t == "NaT" else t for t in texts]
    if pa.types.is_float32(column.type):
        return [None if v is None else np.float32(v) for v in column.to_pylist()]
    return list(column.to_pylist())


def write_digests(folder: Path) -> None:
    with (HERE / "pyarrow.txt").open("w") as out:
        for path in sorted(folder.glob("*.parquet")):
            table = pq.read_table(path, coerce_int96_timestamp_unit="us")
            flat = [cells(column) for column in table.columns if not pa.types.is_nested(column.type)]
            text = "".join("\t".join(map(canonical, row)) + "\n" for row in zip(*flat, strict=True))
            print(path.name, table.num_rows, len(flat), hashlib.sha256(text.encode()).hexdigest()[:16], file=out)


if __name__ == "__main__":
    write_types()
    write_workbooks()
    write_digests(Path(sys.argv[1]))
