"""The report of `fuse` as tables."""

from collections.abc import Mapping
from typing import Any

from humanscope.cards.charts import Intervals, Point, around_zero
from humanscope.cards.page import Page, Section
from humanscope.cards.table import Card, Statement, Table
from humanscope.formatting import p_text

_NAMES = {
    "best_single": "Best single judge, with hindsight",
    "panel_mean": "Panel mean",
    "fused_verdicts": "Fused verdicts",
    "fused_all": "Fused verdicts and dimensions",
    "chosen_single": "Control: judge picked in training",
    "best_judge_dimensions": "Control: best judge's dimensions",
    "shuffled_dimensions": "Control: dimensions shuffled",
    "holistic_control": "Control: as many overall scores",
    "system_identity": "Control: the system's name alone",
}
_STATISTICS = {
    "spearman": "Spearman",
    "kendall": "Kendall",
    "auc": "AUC",
    "spearman_within_systems": "Spearman within systems",
}


def fusion_page(report: Mapping[str, Any]) -> Page:
    compared = [(title, report.get(f"gain_over_{name}")) for name, title in _NAMES.items()]
    compared.insert(1, ("Best single judge, within systems", report.get("gain_within_systems")))
    gains = [
        Point(title, gain["value"], tuple(gain["ci"]), _gain(gain["value"], gain["ci"]).replace("+", ""), reference=0)
        for title, found in compared
        if found and (gain := found["spearman"])["ci"]
    ]
    ceiling = report["noise_ceiling"]
    agreement = [
        Point(_NAMES.get(name, name), scores["spearman"], None, _figure(scores["spearman"]), reference=ceiling)
        for name, scores in (report["judges"] | report["methods"]).items()
    ]
    dashed = "The dashed line is the noise ceiling: an estimate from the raters' own agreement."
    notes = [] if ceiling is None else [dashed]
    chart = Intervals("Spearman with people, out of fold", agreement, notes, (-1, 1), ("−1", "−0.5", "0", "0.5", "1"))
    lead = around_zero("What fusing everything gains in Spearman, over", gains, ["Lines are 95% intervals."], scale=1)
    if report["fusion_beats_best_single"]:
        finding = Statement("Found", report["conclusion"])
    else:
        finding = Statement("Weak" if report.get("outcome") == "loss" else "Unknown", report["conclusion"])
    card = Card("Fusion of judges", _cautions(report), [finding], fusion_tables(report))
    about = {name.capitalize(): str(report.get(name) or "none") for name in ("combiner", "declaration")}
    return Page(
        card, lead, [Section("Judges against people", [chart])], provenance=about | {"Seed": str(report["seed"])}
    )


def fusion_tables(report: Mapping[str, Any]) -> list[Table]:
    """The comparison that the conclusion rests on comes first."""
    trios = [
        [
            ", ".join(trio["judges"]),
            _figure(trio["spearman"]),
            _gain(trio["gain"], trio["ci"]),
            p_text(trio["p_adjusted"]),
        ]
        for trio in report["panels"]
    ]
    budget = [
        [str(row["labels"]), _figure(row["fused_all"]), _figure(row["chosen_single"])] for row in report["label_budget"]
    ]
    cells = [
        [
            f"{cell['judge']}/{cell['dimension']}",
            cell["human_dimension"],
            _figure(cell["dimension_prompt"]),
            _figure(cell["verdict"]),
        ]
        for cell in report["dimension_validity"]
    ]
    possible = report.get("n_possible_panels", len(trios))
    sampled = [f"These are {len(trios)} of {possible:,} possible panels, drawn at random. Test another with --panel."]
    tables = [
        _methods(report),
        _judges(report),
        Table("Spearman by number of labels", ["Labels", "Fused", "One judge picked with them"], budget),
        Table(
            "Partial Spearman with each human dimension",
            ["Column", "Human", "Its prompt", "The verdict"],
            cells,
            slice(2, None),
        ),
        Table(
            "Three-family panels",
            ["Judges", "Spearman", "Gain over its best member", "After Holm"],
            trios,
            notes=sampled if possible > len(trios) else [],
        ),
    ]
    return [table for table in tables if table.rows]


def _judges(report: Mapping[str, Any]) -> Table:
    shares = report.get("weight_shares")
    rows = [
        [name, judge["family"], _figure(judge["spearman"]), *([f"{shares[name]:.0%}"] if shares else [])]
        for name, judge in report["judges"].items()
    ]
    notes = [f"Effective number of judges: {report['effective_judges']:.1f} of {len(rows)}."]
    opposed = [name for name, judge in report["judges"].items() if judge.get("runs_against_people")]
    if opposed and report["combiner"] == "cautious":
        notes.append(
            f"The scores of {', '.join(opposed)} run against people's, and this combiner gives no negative weight. "
            "If the scale is reversed, turn it round, or use --combiner ridge."
        )
    columns = ["Judge", "Family", "Spearman", *(["Saved weight"] if shares else [])]
    return Table("Judges", columns, rows, slice(2, None), notes)


def _methods(report: Mapping[str, Any]) -> Table:
    shown = [key for key in _STATISTICS if report["methods"]["fused_all"].get(key) is not None]
    rows = [
        [
            _NAMES[name],
            *(_figure(agreement.get(key)) for key in shown),
            f"{report['calls_per_item'][name]:.1f}" if name in report["calls_per_item"] else "",
        ]
        for name, agreement in (report["methods"] | report["controls"]).items()
    ]
    notes = [
        f"{report['n_items']:,} items in {report['n_groups']:,} groups. {report['n_filled']:,} of "
        f"{report['n_cells']:,} cells were missing, and took their column's median.",
        *(
            f"{title}: {report[key]:.3f}." if report[key] is not None else f"{title}: {report[f'{key}_reason']}."
            for key, title in (("noise_ceiling", "Noise ceiling"), ("krippendorff_alpha", "Krippendorff's alpha"))
        ),
    ]
    columns = ["Method", *(_STATISTICS[key] for key in shown), "Calls an item"]
    return Table("Agreement with people, out of fold", columns, rows, notes=[*notes, *_cautions(report)])


def _cautions(report: Mapping[str, Any]) -> list[str]:
    notes = [report["noise_ceiling_note"]] if report.get("noise_ceiling_note") else []
    if "auc" in report["methods"]["fused_all"]:
        notes.append(
            "People's scores have two values. Spearman and Kendall then reward ties, and so favour a judge that says "
            "only yes or no. AUC does not: read it where a graded score is wanted."
        )
    if report.get("raters_agree_little"):
        notes.append("The raters agree little, so these ratings say little about any judge.")
    if any(judge["verdict"] != "prompted" for judge in report["judges"].values()):
        notes.append("Some verdicts are means of dimensions. That is a weak baseline, and flatters fusion.")
    if reason := report.get("holistic_control_reason"):
        notes.append(f"No equal-column control: it {reason}.")
    return notes


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _gain(value: float, ci: list[float]) -> str:
    return f"{value:+.3f} ({ci[0]:+.3f} to {ci[1]:+.3f})"
