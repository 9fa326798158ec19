"""A finished site's headline, read with the standard library alone."""

import csv
from pathlib import Path


def format_headline(metrics_path: Path | str) -> str:
    """Describe the expected error in `metrics_path`, and the first measured score beside it."""
    with Path(metrics_path).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    if "site" in rows[0]:
        return "merged; see its sites for scores"
    model, clauses = rows[0]["model"], []
    if rows[0]["split"] == "map":
        rmse = rows[0]["rmse"]
        clauses.append(
            f"{_format_error(rmse)} expected RMSE over the map" if rmse else "no cell is mapped"
        )
    measured = [
        row for row in rows if row["split"] != "map" and row["band"] == "all" and row.get("rmse")
    ]
    if not (row := next((row for row in measured if row["model"] == model), None)):
        return f"{model}: {'; '.join([*clauses, 'unvalidated'])}"
    clauses.append(
        f"{_format_error(row['rmse'])} RMSE on withheld {row['split']}, where the 95% interval "
        f"covers {float(row['coverage']):.0%}"
    )
    if (mapped := float(row["mapped"])) < 0.95:
        clauses.append(f"{mapped:.0%} of them got a depth")
    best = min((r for r in measured if r["split"] == row["split"]), key=lambda r: float(r["rmse"]))
    if best is not row:
        clauses.append(f"{best['model']} scores better, at {_format_error(best['rmse'])}")
    return f"{model}: {'; '.join(clauses)}"


def _format_error(text: str) -> str:
    return f"{float(text):.{2 if float(text) < 10 else 0}f} m"
