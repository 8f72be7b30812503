"""How well judges and labellers agree with people: what `judge bench`, `judge refit` and `labeller` find."""

from typing import Literal

from humanscope.stats.intervals import Estimate
from humanscope.storage.records import Record, Stored

Interval = tuple[float, float]


class Agreement(Record):
    """A judge's agreement with people on one rubric and one table. A figure is None where it does not apply.

    Attributes:
        data: The table's name.
        n: The replies that were compared.
        kappa: Cohen's kappa, with scores above the middle of the scale counted as yes.
        auc: The area under the ROC curve.
        spearman: The rank correlation.
        languages: Those of the replies.
        held_out: For a judge that was fitted, what was kept from the fit that these figures come from.
    """

    data: str
    n: int
    kappa: float | None = None
    auc: float | None = None
    spearman: float | None = None
    languages: list[str] = []
    held_out: str | None = None


class Figures(Record):
    """Agreement between scores and labels on some rows.

    Attributes:
        n: The rows that have both.
        kappa: Cohen's kappa, with a score above the middle of the scale as yes. For binary labels.
        auc: The area under the ROC curve. For binary labels.
        spearman: The rank correlation.
        auc_above_lowest: For graded labels: the AUC of telling the lowest label of the scale from all the others.
        n_yes: For binary labels: the rows that people labelled yes.
        n_groups: The groups that were resampled.
        intervals: The 95% interval of each figure that has one.
        reasons: Why each null figure is null.
    """

    n: int
    kappa: float | None = None
    auc: float | None = None
    spearman: float | None = None
    auc_above_lowest: float | None = None
    n_yes: int | None = None
    n_groups: int = 0
    intervals: dict[str, Interval] = {}
    reasons: dict[str, str] = {}


class MeanError(Record):
    """The judge's mean and people's, as weighted fractions, and the first minus the second."""

    judge: float
    people: float
    error: float
    ci: Interval | None


class CalibrationBin(Record):
    low: float
    high: float
    n: int
    mean_score: float
    mean_label: float


class Calibration(Record):
    """Whether replies scored 0.8 have a mean label of 0.8. Weighted."""

    expected_error: float
    """The mean distance between score and label over the bins (ECE)."""
    brier: float
    bins: list[CalibrationBin]


class LengthCheck(Record):
    """Rank correlations with the length of a reply in characters."""

    with_labels: float
    auc: float | None
    """Of length alone, in whichever direction does better."""
    with_scores: float | None
    spearman_given_length: float | None
    """The judge's with people, once length is taken out of both."""
    lead: float | None
    """The judge's Spearman minus that of length alone, in whichever direction does better."""
    lead_ci: Interval | None


class SliceFigures(Figures):
    mean: MeanError | None = None
    n_without_score: int = 0


class JudgeFigures(SliceFigures):
    """Everything that scores and labels say about a judge. The figures at its top are unweighted."""

    weighted: Figures | None = None
    yes_rate: MeanError | None = None
    """For binary labels: the share of replies that it calls yes."""
    calibration: Calibration | None = None
    length: LengthCheck | None = None
    by_language: dict[str, SliceFigures] = {}
    by_system: dict[str, SliceFigures] = {}


class JudgeResult(JudgeFigures):
    n_failed: int = 0
    """Rows whose call failed or was not made. The next attempt asks for them."""
    failed: dict[str, int] = {}
    n_unscored: int = 0
    """Rows that the judge says it cannot score."""
    unscored: dict[str, int] = {}
    hash: str | None = None
    published: list[Agreement] = []
    """The figures that it publishes, from replies that it was not fitted on."""


class RaterAgreement(Figures):
    """The first rater against the second."""

    alpha: float | None = None
    """Krippendorff's, over all raters."""
    weighted: Figures | None = None


class LabelledData(Record):
    name: str
    n: int
    """The rows that went to the judges."""
    n_unlabelled: int
    binary: bool
    label_scale: Interval
    weighted: bool


class JudgeCard(Stored):
    fitted_on: dict[str, list[str]] = {}
    """By judge: the sets that it was fitted on and that these rows come from. Its figures here flatter it."""
    verdict: list[str] = []
    cautions: list[str] = []
    rubric: str
    data: LabelledData
    seed: int
    panel: JudgeResult
    judges: dict[str, JudgeResult]
    people: RaterAgreement | None


class Change(Record):
    """A figure for the judges' mean and for the refitted panel, out of fold. A gain above 0 favours the refit."""

    before: float
    after: float
    gain: float
    ci: tuple[float, float]
    outcome: Literal["gain", "no gain", "loss"]


class RunMean(Record):
    """The mean over all of a run's replies: as judged, and as corrected by the ratings."""

    judged: float
    corrected: Estimate


class RefitReport(Record):
    """A panel before and after it learnt from a run's ratings.

    Attributes:
        n: The rated replies that it learnt from.
        applied: Whether the run now uses it. It does unless it is a clear loss.
        spearman: The rank correlation with people.
        error: The root mean squared distance from people's ratings, as a fraction of the scale.
        weights: How far a reply's score moves, as a fraction of the scale, as each input goes from lowest to highest.
        note: What the corrected mean depends on, where the ratings did not come from our sample.
    """

    rubric: str
    n: int
    n_images: int
    applied: bool
    spearman: Change
    error: Change
    weights: dict[str, float]
    before: RunMean
    after: RunMean
    note: str | None = None


class Accuracy(Record):
    attribute: str
    group: dict[str, str]
    value: float | None
    ci: tuple[float, float] | None
    n: int
    n_unlabelled: int


class Evaluation(Stored):
    labeller: str
    method: str
    n_images: int
    accuracy: list[Accuracy]
    abstained: dict[str, int]
    routes: dict[str, int]
    seconds_per_image: float
