"""`humanscope judge` and `humanscope fuse`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from humanscope.cli import options as shared
from humanscope.errors import IncompleteError, InputError, causes, resumable
from humanscope.progress import notify, print_json, progress_bar, say

app = Typer(no_args_is_help=True, help="Test judges, or have them score images.")
_Panel = Annotated[list[str], Option(metavar="MODEL|local|PANEL.yaml", help="A judge or a panel. May be repeated.")]
_DryRun = Annotated[bool, Option("--dry-run", help="Count the calls and tokens, and make none.")]


@app.command()
def probe(
    judge: _Panel,
    rubric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Probe only this rubric. May be repeated. Default: the panel's.")
    ] = None,
    dataset: shared.Dataset = "demo",
    questions: Annotated[int, Option(min=5, help="For accuracy. Each costs five calls a judge.")] = 12,
    seed: Annotated[int, Option(min=0, help="For the choice of questions.")] = 0,
    as_json: shared.Json = False,
    dry_run: _DryRun = False,
    plugin: shared.Plugins = None,
    encoding: shared.Encoding = None,
) -> None:
    """See whether judges tell better replies from worse ones, in several languages and whatever group is named."""

    from humanscope.cards.judges import probe_tables
    from humanscope.cards.table import print_tables
    from humanscope.cli.dry_run import show_calls
    from humanscope.judges.load_panel import open_panel
    from humanscope.judges.probes import has_probes, probe_calls, probe_report, run_probes
    from humanscope.runs.judging import plan_probes, probeable

    panel, scorers = open_panel(judge, rubric)
    wanted = probeable(panel.judges, panel.rubrics)
    problems = [
        f"no judge of this panel can score the rubric {other.name}."
        if has_probes(other)
        else f"the rubric {other.name} has no probes: only the built-in rubrics for text do, unedited."
        for other in panel.rubrics
        if all(other is not probed for _, probed in wanted) and (rubric or not wanted or not has_probes(other))
    ]
    if not wanted:
        raise InputError(problems[0])
    for problem in problems:
        notify(f"Not probed: {problem}")
    probing, photos = plan_probes(wanted, dataset, questions, seed)
    if dry_run:
        show_calls(list({call.key: call for pair in probing for call in probe_calls(*pair)}.values()))
        return
    with resumable("The judgments so far are kept"):
        report = probe_report(run_probes(probing, scorers, photos))
    if as_json:
        print_json(report)
    else:
        print_tables(probe_tables(report))
        say("`humanscope run` and `humanscope score` now copy these results into each run with these judges.")


@app.command()
def images(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Images, also in its subfolders.")],
    judge: _Panel,
    out: Annotated[Path, Option(metavar="DIR", help="For scores.csv, and judges.csv for `humanscope fuse`.")],
    rubric: Annotated[str, Option(metavar="NAME|FILE", help="A rubric that needs the image.")] = "aesthetics",
    max_calls: shared.MaxCalls = None,
    dry_run: _DryRun = False,
    plugin: shared.Plugins = None,
    encoding: shared.Encoding = None,
) -> None:
    """Score every image in a folder on a rubric."""
    from humanscope.cli.dry_run import show_calls
    from humanscope.judges.judgments import (
        Judgments,
        missing_calls,
        panel_scores,
        write_judges_table,
        write_scores_table,
    )
    from humanscope.judges.load_panel import open_panel
    from humanscope.judges.panel import PhotoFolder, calls_for
    from humanscope.judges.scorers import ask_judges

    panel, scorers = open_panel(judge, [rubric])
    (chosen,) = panel.rubrics
    if chosen.image != "required" or not any(member.sees_images for member in panel.judges):
        raise InputError("this needs a rubric with `image: required`, and a judge that sees images.")
    photos, judgments = PhotoFolder(folder), Judgments(out / "judgments.jsonl")
    for problem in photos.unreadable:
        notify(f"Skipped {problem}")
    calls = list(calls_for(panel, ((subject, chosen) for subject in photos.subjects)))
    if dry_run:
        show_calls(judgments.unjudged(calls))
        return
    if not judgments.path.exists() and any(out.glob("*.csv")):
        raise InputError(f"{out} holds other tables. Choose a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    with resumable(f"The judgments so far are in {out}"):
        failures = ask_judges(calls, scorers, photos.images, judgments, max_calls=max_calls)
    table = panel_scores(panel, chosen, photos.subjects, judgments)
    write_judges_table(out / "judges.csv", table)
    write_scores_table(out / "scores.csv", table, chosen)
    say(f"Wrote scores.csv and judges.csv in {out}: {len(table.items):,} images on {chosen.label}, not validated.")
    say("There are no probes for scoring images, so the judges are unchecked.", "yellow")
    if missing := missing_calls(panel, chosen, photos.subjects, judgments):
        raise IncompleteError(
            f"{missing} judgments are missing.{causes(failures)} Repeat the command to ask for those only."
        )


@app.command()
def ranking(
    runs: Annotated[list[Path], Argument(metavar="RUN RUN...", help="Runs on one corpus, judged by one panel.")],
    as_json: shared.Json = False,
) -> None:
    """See whether the order of runs survives dropping or swapping a family of judges."""

    from humanscope.cards.judges import ranking_table
    from humanscope.cards.table import print_tables
    from humanscope.runs.judge_ranking import ranking_report
    from humanscope.runs.scoring import open_runs

    report = ranking_report({name: scored.run for name, scored in open_runs(runs, at_least=2).items()})
    if as_json:
        print_json(report)
    elif not report["metrics"]:
        raise InputError("the runs have no judged item in common.")
    for metric, ranks in {} if as_json else report["metrics"].items():
        print_tables([ranking_table(metric, ranks)])


@app.command()
def bench(
    table: Annotated[Path, Argument(metavar="TABLE", help="Replies that people have labelled: reply, label and more.")],
    rubric: Annotated[str, Option(metavar="NAME|FILE", help="What the labels say. They run the way its score does.")],
    judge: _Panel,
    column: Annotated[
        list[str] | None, Option(metavar="OURS=THEIRS", help="Read a column under another name, such as label=refusal.")
    ] = None,
    label_scale: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="For labels on a scale other than 0 to 1 or the rubric's.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="A random sample of up to this many rows.")] = None,
    max_calls: shared.MaxCalls = None,
    seed: Annotated[int, Option(min=0, help="For the sample and the intervals.")] = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the judge card and the judgments. Default: the cache.")
    ] = None,
    as_json: shared.Json = False,
    dry_run: _DryRun = False,
    plugin: shared.Plugins = None,
    encoding: shared.Encoding = None,
) -> None:
    """Measure how well judges agree with people on a table of labelled replies."""
    from humanscope.cards.judges import bench_tables
    from humanscope.cards.table import print_tables
    from humanscope.cli.dry_run import show_calls
    from humanscope.io.tables import column_mapping
    from humanscope.runs.bench import Bench, BenchOptions
    from humanscope.runs.labelled_table import read_scale

    options = BenchOptions(column_mapping(column), read_scale(label_scale), limit, max_calls, seed, out)
    opened = Bench(table, rubric, judge, options)
    if dry_run:
        show_calls(opened.waiting_calls())
        return
    result = opened.measure()
    for position, sentence in enumerate(result.card.verdict):
        say(sentence, "" if position else "bold", stderr=as_json)
    for caution in result.card.cautions:
        say(f"Warning: {caution}", "yellow", stderr=as_json)
    if as_json:
        print_json(result.card)
        notify(f"Judge card: {result.card_file}")
    else:
        print_tables(bench_tables(result.card))
        say(f"\nJudge card: {result.card_file}")
    result.require_complete()


@app.command()
def refit(
    run: Annotated[Path, Argument(metavar="RUN", help="A judged run, with about 100 ratings from `humanscope rate`.")],
    rubric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Default: each with enough ratings. May be repeated.")
    ] = None,
    ratings: Annotated[list[Path] | None, Option(metavar="FILE", help="A filled sheet to add first.")] = None,
    seed: Annotated[int, Option(min=0, help="For the folds and the intervals.")] = 0,
    undo: Annotated[bool, Option("--undo", help="Go back to the mean of the judges. The ratings stay.")] = False,
    as_json: shared.Json = False,
    encoding: shared.Encoding = None,
) -> None:
    """Fit the run's panel to its ratings, say what that gains, and score the run with it from now on."""
    from humanscope.cards.judges import refit_tables, refit_verdict
    from humanscope.cards.table import print_tables
    from humanscope.runs.refit import refit_run, undo_refit

    if undo and ratings:
        raise InputError("--undo takes no --ratings. Add them with `humanscope score`.")
    if undo:
        undone = undo_refit(run, rubric or ())
        say(f"The run scores {', '.join(undone)} by the mean of its judges again.", stderr=as_json)
    reports = {} if undo else refit_run(run, rubric or (), ratings or (), seed)
    if as_json:
        print_json({name: report.model_dump(mode="json") for name, report in reports.items()})
        return
    for name, report in reports.items():
        for position, sentence in enumerate(refit_verdict(name, report)):
            say(sentence, "" if position else "bold")
        print_tables(refit_tables(report))
        say("")
    if applied := [name for name, report in reports.items() if report.applied]:
        say(f"The run's scores and report now use the refitted panel for {', '.join(applied)}. To go back:")
        say(f"  humanscope judge refit {run} --undo")


def fuse(
    judges: Annotated[
        Path, Option(metavar="FILE", help="A table of item_id, judge, family, dimension, repeat, score.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="For fusion.json, combiner.json and report.html.")],
    humans: Annotated[
        Path | None, Option(metavar="FILE", help="item_id, rater, dimension, score; or EVA's or PARA's file.")
    ] = None,
    items: Annotated[Path | None, Option(metavar="FILE", help="item_id, group and optionally system.")] = None,
    panel: Annotated[str | None, Option(metavar="A,B,C", help="The judges to use. Default: all.")] = None,
    combiner: Annotated[
        str | None, Option(help="cautious (the default), which falls back towards the best judge; ridge; or boosting.")
    ] = None,
    dimension: Annotated[list[str] | None, Option(metavar="JUDGES=HUMAN", help="Pairs two dimensions' names.")] = None,
    seed: Annotated[int | None, Option(min=0, help="For folds and resamples. Default: 0.")] = None,
    declare: Annotated[
        bool, Option("--declare", help="Fix the panel in DIR and print its hash; read no labels.")
    ] = False,
    encoding: shared.Encoding = None,
) -> None:
    """Learn to combine judges' scores, and test whether that beats the best judge."""
    from humanscope.cards.fusion import fusion_page, fusion_tables
    from humanscope.cards.page import write_pages
    from humanscope.cards.table import print_tables
    from humanscope.fusion.fuse import FusionOptions, check_declaring, declare_panel, fuse_panel

    check_declaring(declare=declare, has_humans=humans is not None)
    dimensions = {ours: theirs for ours, _, theirs in (text.partition("=") for text in dimension or ())}
    options = FusionOptions(panel.split(",") if panel else None, combiner, seed, dimensions)
    if humans is None:
        declared = declare_panel(judges, out, options)
        say(f"Declared {', '.join(declared.judges)} with {declared.combiner}. Hash: {declared.hash}")
        return
    report = fuse_panel(judges, humans, items, out, options, notify, progress_bar, lambda text: say(text, "bold"))
    write_pages(out / "report.html", [fusion_page(report)])
    print_tables(fusion_tables(report))
    say(f"\n{report['headline']}", "bold")
    say(f"Wrote fusion.json, combiner.json and report.html in {out}")
