"""An accuracy assessment as a person reads it in a terminal."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from isoseg.post.assessment import Assessment


def show_assessment(result: "Assessment") -> None:
    measure = "accuracy" if result.independent else "agreement"
    click.echo("Samples, with the map in rows and the reference in columns:")
    _show_matrix(result)
    click.echo()
    _show_classes(result, measure)

    overall = _percent(result.overall_accuracy, result.overall_accuracy_ci95)
    kappa = "undefined" if result.kappa is None else f"{result.kappa:.3f}"
    click.echo(f"\nOverall {measure} {overall}, kappa {kappa}, from {result.samples:,} samples.")
    if result.stratified:
        click.echo("The figures are weighted by stratum; +/- gives the 95% interval.")
    reasons = {"off the map or on nodata": result.outside, "without a label": result.unlabeled}
    if left_out := [f"{count:,} {reason}" for reason, count in reasons.items() if count]:
        click.echo(f"Left out: {'; '.join(left_out)}.")
    field = f" to the field {result.field!r}" if result.field else ""
    click.echo(f"Classes were matched{field} with --match {result.match}.")
    if not result.independent:
        click.echo(
            "The matching was learned from this same reference, so these figures show agreement,"
            " not independent accuracy."
        )


def _show_matrix(result: "Assessment") -> None:
    """Columns go by letter, as numbers could be taken for the map's values."""
    letters = [_letters(place) for place in range(len(result.classes))]
    rows = [
        [f"{letter} {item.name}", *(f"{count:,}" for count in [*counts, counts.sum()])]
        for letter, item, counts in zip(letters, result.classes, result.matrix, strict=True)
    ]
    totals = [f"{count:,}" for count in [*result.matrix.sum(axis=0), result.samples]]
    _show_table(["", *letters, "Total"], [*rows, ["Total", *totals]])


def _show_classes(result: "Assessment", measure: str) -> None:
    titles = ["Class", f"User's {measure}", f"Producer's {measure}"]
    in_hectares = result.classes[0].adjusted_area_ha is not None
    if result.stratified:
        titles += ["Mapped (ha)", "Adjusted (ha)"] if in_hectares else ["Adjusted share"]
    rows = []
    for item in result.classes:
        row = [
            item.name,
            _percent(item.users_accuracy, item.users_accuracy_ci95),
            _percent(item.producers_accuracy, item.producers_accuracy_ci95),
        ]
        if in_hectares:
            row.append("-" if item.mapped_area_ha is None else f"{item.mapped_area_ha:,.1f}")
            row.append(f"{item.adjusted_area_ha:,.1f} +/- {item.adjusted_area_ha_ci95:,.1f}")
        elif result.stratified:
            row.append(_percent(item.adjusted_share, item.adjusted_share_ci95))
        if result.match != "name":
            row.append(",".join(map(str, item.map_values)) or "-")
        rows.append(row)
    _show_table(titles + ["Map values"] * (result.match != "name"), rows)


def _show_table(titles: list[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(titles[0], *(Column(title, justify="right") for title in titles[1:]), box=None)
    for row in rows:
        table.add_row(*row)
    # Wider than any table: to fit the terminal, rich would cut digits off.
    Console(width=10_000, markup=False, emoji=False).print(table)


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _percent(share: float | None, margin: float | None) -> str:
    if share is None:
        return "-"
    return f"{share:.1%}" + ("" if margin is None else f" +/- {100 * margin:.1f}")
