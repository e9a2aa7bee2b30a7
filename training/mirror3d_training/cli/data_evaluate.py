"""The `evaluate` subcommand."""

import argparse
from collections import Counter

import mirror3d_ros
from mirror3d_ros.errors import InputError
from mirror3d_ros.io.files import replacing
from mirror3d_training.cli.data_commands import read_scored
from mirror3d_training.data.damage import warn
from mirror3d_training.data.record import Record
from mirror3d_training.evaluation import pictures, report
from mirror3d_training.evaluation.estimates import Estimates
from mirror3d_training.evaluation.scores import Protocol, Row, compare, summarise
from mirror3d_training.page import write_page

LEGEND = (
    "Worst frames first. Green outlines are labelled and cyan ones found. From above, with the "
    "camera at the bottom,\na mirror's points are blue within 10% of the truth, and orange beyond."
)


def run_evaluate(args: argparse.Namespace) -> None:
    if args.uncorrected and (args.model or args.method or args.border_width):
        raise InputError("give --model, --method and --border-width, or --uncorrected, not both")
    if args.input_scale is not None and not (args.input_depth and args.input_scale > 0):
        raise InputError("--input-scale must be above 0, and needs --input-depth")
    if args.model and args.model.is_dir():
        raise InputError(f"{args.model} is a folder: give --model the file that `export` writes")
    records = read_scored(args)
    if args.in_paper and not any(record.in_paper for record in records):
        raise InputError("--in-paper needs frames with in_paper = 1, or test frames with planes")
    inputs = [Estimates.of(folder, args.input_scale, records) for folder in args.input_depth]
    usable, methods = _estimated(records, inputs), _methods(args)
    rows = [
        Row(corrector, estimates, name, method)
        for name, estimates in _named(inputs, f"{args.depth}-D")
        for method, corrector in {"*": None, **methods}.items()
    ]
    protocol = Protocol(args.in_paper, args.truth == "raw", args.paper_size, args.views)
    scores, main = compare(usable, rows, protocol), 1 if methods else 0

    summary = [(row, summarise(each)) for row, each in zip(rows, scores, strict=True)]
    skipped = [record.name for record in records if record not in scores[main]]
    table = report.as_table(summary) + f"\n\nFrames skipped: {len(skipped)}" * bool(skipped)
    print(report.as_json(summary, main, skipped, None) if args.json else table)
    if args.worst:
        pictures.draw_worst(scores[main], rows[main], protocol, args.worst)
    if args.output:
        with replacing(args.output / "scores.json") as draft:
            draft.write_text(report.as_json(summary, main, skipped, scores) + "\n")
        drawn = pictures.comparisons(scores[main], rows, protocol, args.pictures)
        title = f"{', '.join(map(str, args.data))}, against {args.truth} depth"
        write_page(args.output / "report.html", title, f"{table}\n\n{LEGEND}", drawn)


def _methods(args: argparse.Namespace) -> dict[str, "mirror3d_ros.Corrector"]:
    """Return a corrector for each method and border width, by its name in the table."""
    if args.uncorrected:
        return {}
    methods = args.method or ["paper" if args.border_width else "geometry"]
    if args.border_width and "paper" not in methods:
        raise InputError("--border-width belongs to --method paper")
    settings: dict[str, dict] = {}
    for method in methods:
        widths = args.border_width if method == "paper" else []
        settings |= {
            f"paper, {width} px": {"method": method, "border_width": width} for width in widths
        } or {method: {"method": method}}
    return {
        name: mirror3d_ros.Corrector(args.model, args.device, args.min_score, **each)
        for name, each in settings.items()
    }


def _estimated(records: list[Record], inputs: list[Estimates]) -> list[Record]:
    """Return the frames that every folder of input depth has."""
    if inputs and (shared := [n for n, k in Counter(r.name for r in records).items() if k > 1]):
        raise InputError(f"two sets have a frame {shared[0]}: give --input-depth one set at a time")
    for estimates in inputs:
        found = [record for record in records if estimates.path(record)]
        if not found:
            raise InputError(f"{estimates.folder} has no depth such as {records[0].name}.png")
        if len(found) < len(records):
            warn(f"skipping {len(records) - len(found)} frames that {estimates.folder} lacks")
        records = found
    return records


def _named(inputs: list[Estimates], own: str) -> list[tuple[str, Estimates | None]]:
    if not inputs:
        return [(own, None)]
    names = [estimates.folder.resolve().name for estimates in inputs]
    if len(set(names)) < len(names):
        names = [str(estimates.folder) for estimates in inputs]
    return list(zip(names, inputs, strict=True))
