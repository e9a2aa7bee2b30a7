"""`frames.csv`: a row for each frame of a folder, with its name and intrinsics."""

import csv
from dataclasses import dataclass
from pathlib import Path

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.errors import InputError

FILE_NAME = "frames.csv"
INTRINSICS = ("fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class Row:
    camera: Camera
    cells: dict[str, str]


def read_frame_table(path: Path, also_required: tuple[str, ...] = ()) -> dict[str, Row]:
    """Return the rows by frame name."""
    required = ("name", *INTRINSICS, *also_required)
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    headers = (
        (number, delimiter)
        for number, line in enumerate(lines)
        for delimiter in ",;\t"
        if set(required) <= set(_column_names(line, delimiter))
    )
    start, delimiter = next(headers, (0, ""))
    if not delimiter:
        raise InputError(f"{path} must be UTF-8 text with the columns {', '.join(required)}")
    columns, rows = _column_names(lines[start], delimiter), dict[str, Row]()
    body = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for number, values in enumerate(body, start + 2):
        values = [value.strip() for value in values]
        if not any(values):
            continue
        try:
            if any(values[len(columns) :]) or len(values) <= max(map(columns.index, required)):
                raise ValueError(f"{len(values)} cells stand under {len(columns)} columns")
            cells = dict(zip(columns, values, strict=False))
            fx, fy, cx, cy = (_number(key, cells[key], delimiter) for key in INTRINSICS)
            row = Row(Camera(fx, fy, cx, cy), cells)
            if rows.setdefault(cells["name"], row) != row:
                raise ValueError(f"frame {cells['name']} has an earlier, different row")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return rows


def _column_names(line: str, delimiter: str) -> list[str]:
    return [name.strip().strip('"').lower() for name in line.split(delimiter)]


def _number(column: str, text: str, delimiter: str) -> float:
    try:
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        return float(text.replace(",", ".") if delimiter == ";" else text)
    except ValueError:
        raise ValueError(f"{column} is {text!r}, but must be a number such as 525.0") from None
