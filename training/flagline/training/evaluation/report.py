"""One self-contained HTML page: the tables, the curves and the worst errors."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from flagline.training.evaluation.scored import Scored, Truth
from flagline.training.evaluation.tables import Table

_ERRORS_SHOWN = 25


def render_report(title: str, tables: Sequence[Table], scored: Scored) -> str:
    flagged = scored.flagged
    errors = [
        _errors("Missed threats, lowest score first", scored, scored.is_threat & ~flagged, 1),
        _errors("False flags, highest score first", scored, scored.is_harmless & flagged, -1),
    ]
    has_both = scored.is_threat.any() and scored.is_harmless.any()
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    return (
        jinja2.Environment(autoescape=True)
        .from_string(source)
        .render(
            title=title,
            tables=tables,
            errors=[table for table in errors if table.rows],
            curves=_curves(scored) if has_both else None,
        )
    )


def _errors(title: str, scored: Scored, wrong: Truth, sign: int) -> Table:
    rows = np.flatnonzero(wrong)
    worst = rows[np.argsort(sign * scored.scores[rows])][:_ERRORS_SHOWN]
    cells = [
        [f"{scored.scores[row]:.3f}", scored.examples[row].source, scored.examples[row].text[:600]]
        for row in worst
    ]
    return Table(title, ["Score", "Source", "Comment"], cells)


def _curves(scored: Scored) -> str:
    """A PNG, in base 64."""
    figure = Figure(figsize=(13, 4), layout="constrained")
    trade_off, caught, calibration = figure.subplots(1, 3)
    for name, members in scored.by_source().items():
        truth, scores = scored.is_threat[members], scored.scores[members]
        if truth.all() or not truth.any():
            continue
        width, colour = (2.2, "black") if name == "all" else (1.0, None)
        precision, recall, _ = precision_recall_curve(truth, scores)
        trade_off.plot(
            recall, precision, linewidth=width, color=colour, label=name.replace("$", "")
        )
        caught.plot(*roc_curve(truth, scores)[:2], linewidth=width, color=colour)
        if name == "all":
            observed, predicted = calibration_curve(truth, scores, n_bins=10, strategy="uniform")
            calibration.plot(predicted, observed, "ko-")
    trade_off.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    trade_off.legend(frameon=False)
    caught.set(xlabel="Share of harmless rows flagged", ylabel="Recall", xscale="log")
    calibration.plot([0, 1], [0, 1], ":", color="grey")
    calibration.set(xlabel="Score", ylabel="Share that are threats")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return base64.b64encode(picture.getvalue()).decode()
