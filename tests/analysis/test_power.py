"""The gaps that a dry run calls detectable."""

from dataclasses import replace

import pytest
from detectable_gaps import confounded, cued, forecast, photos, share_found

from humanscope.analysis.units import units_of
from humanscope.runs.dry_run import powers_of


def test_two_equal_groups_follow_the_textbook_formula():
    # Five measures share 1.6%, so z is 2.948. With 0.842 for the power, the gap is 3.79 * sqrt(2 * 0.25 / 100).
    power = forecast(photos([100, 100]))
    assert (power.detectable_gap, power.photos_per_group, power.photos_needed) == (pytest.approx(0.268, 1e-3), 320, 640)


def test_the_photos_needed_are_just_enough():
    needed = forecast(photos([10] * 3)).photos_per_group
    assert forecast(photos([needed] * 3)).detectable_gap <= 0.15 < forecast(photos([needed - 1] * 3)).detectable_gap


def test_more_tests_a_smaller_group_and_adjusting_all_cost_power():
    plain, items = forecast(photos([60, 60])).detectable_gap, photos([60, 60])
    assert forecast(photos([60, 60], others=[2])).detectable_gap > plain
    assert forecast(photos([20, 100])).detectable_gap > plain
    assert powers_of(items, units_of(items), 5, None, 0.1)[0].detectable_gap > plain
    assert forecast(confounded(60), ["context_setting"]).detectable_gap == pytest.approx(plain / 0.8)


def test_more_questions_on_a_photo_are_not_counted_as_more_photos():
    assert forecast(photos([30, 30], questions=3)).detectable_gap == forecast(photos([30, 30])).detectable_gap


def test_each_photo_serves_every_cue():
    power = forecast(cued(40, 3))
    assert power.photos_needed == power.photos_per_group == forecast(photos([40] * 3)).photos_per_group


def test_what_cannot_be_tested_has_no_detectable_gap():
    assert forecast(photos([50, 50, 3])).tested == [("g0",), ("g1",)]
    assert [forecast(photos(sizes)).detectable_gap for sizes in ([50], [50, 3], [5, 5])] == [None] * 3
    apart = [replace(item, context={"context_setting": item.groups["group_a"]}) for item in photos([50, 50])]
    assert (forecast(apart, ["context_setting"]).tested, forecast(photos([50])).photos_needed) == ([], None)


@pytest.mark.slow
@pytest.mark.parametrize("items", [photos([100, 100]), photos([20, 40, 60], others=[2]), cued(60, 3)])
def test_the_gap_test_finds_that_gap_and_mostly_misses_half_of_it(items):
    gap = forecast(items).detectable_gap
    assert 0.72 <= share_found(items, gap, 60) <= 0.97
    assert share_found(items, gap / 2, 30) < 0.35
