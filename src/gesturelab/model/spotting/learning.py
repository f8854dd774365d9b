"""What a model must learn for spotting, beyond naming clips that someone has already cut."""

from dataclasses import dataclass

import numpy as np

from gesturelab.estimators.likeness import BACKGROUND, Rows
from gesturelab.features import motion
from gesturelab.features.bursts import MARGIN_S
from gesturelab.features.extraction import Extracted
from gesturelab.features.feature_set import FeatureSet
from gesturelab.features.takes import HELD_S
from gesturelab.model.spotting.scorers import Scorer, Spotting
from gesturelab.model.spotting.windows import SHORTEST

ODD_SHARE = 0.03  # of many takes, the shortest and the longest are left out of a gesture's length


@dataclass(frozen=True)
class SpottingSet:
    rows: Rows
    takes: FeatureSet  # the motion of each take of a gesture

    @property
    def poses(self) -> list[str]:
        """Return the gestures that are held poses, in most of their takes."""
        shares = self.takes.table.groupby("label")["is_pose"].mean()
        return shares.index[shares > 0.5].tolist()

    def learnt(self, scorer: Scorer) -> Spotting:
        levels, table = self.takes.X, self.takes.table
        seconds, poses = {}, self.poses
        for label, own in table.groupby("label")["seconds"]:
            shortest, longest = np.quantile(own, [ODD_SHARE, 1 - ODD_SHARE], method="nearest")
            if label in poses:
                shortest = min(shortest, HELD_S / SHORTEST)
            seconds[label] = [float(shortest), float(longest)]
        still_below = motion.stillness_threshold(levels)
        takes = zip(levels, table["seconds"], strict=True)
        starts, ends = np.array([motion.motion_range(*take, still_below) for take in takes]).T
        still = [starts - table["added_before_s"], table["seconds"] - ends - table["added_after_s"]]
        before, after = np.median(still, axis=1).clip(0, MARGIN_S).tolist()
        longest_s, weakest = motion.longest_motion_s(ends - starts), motion.weakest_peak(levels)
        return Spotting(scorer, seconds, still_below, longest_s, weakest, (before, after))


def spotting_set(
    extracted: Extracted, chosen: np.ndarray, groups: np.ndarray, cut: bool
) -> SpottingSet | None:
    """Select the spotter's rows for these recordings, or return None if they have none.

    Args:
        groups: of all the recordings.
        cut: whether the takes stand alone, so that the rest of their files is no background.
    """
    windows, takes = extracted.windows, extracted.takes and extracted.takes.of(chosen)
    if windows is None or takes is None or takes.table.empty:
        return None
    files, recordings = extracted.survey.files, windows.table["recording"].to_numpy()
    is_background = (windows.table["label"] == BACKGROUND).to_numpy()
    is_in_a_file = np.isin(recordings, files[chosen]) & (not cut)
    is_kept = np.where(is_background, is_in_a_file, np.isin(recordings, chosen))
    group_of_file = groups.copy()
    group_of_file[files[chosen]] = groups[chosen]
    own_groups = np.where(is_background, group_of_file[recordings], groups[recordings])
    labels, copies = windows.table["label"].to_numpy(str), windows.table["copy"].to_numpy()
    return SpottingSet(Rows(windows.X, labels, own_groups, copies).chosen(is_kept), takes)
