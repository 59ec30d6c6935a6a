import numpy as np
import pytest
from samples import outliers

import movecleaner as mc


class FarFromHome(mc.Detector):
    kind = "geometric"

    def fit(self, tracks):
        self.home_ = np.median(np.concatenate([track.xyz for track in tracks]), axis=0)
        return self

    def detect(self, track):
        score = np.linalg.norm(track.xyz - self.home_, axis=1) / 20_000
        return score, score > 1


BUILT_IN = [
    *(mc.SpeedCap(), mc.SpeedCap(v_max=5), mc.Bridge(), mc.Detour(), mc.GpsQuality()),
    *(mc.JointProbability(threshold=rule) for rule in ("gap", "valley", "significance")),
    *(mc.Sequential(scan) for scan in ("forward-backward", "greedy", "random")),
    *(mc.Vote(), mc.Roams(), mc.Ctcrw(), mc.Excursion(), mc.Frozen(), mc.Cascade()),
    *(mc.DopLimit(), mc.SpikeRule()),
]


@pytest.mark.parametrize("detector", [*BUILT_IN, FarFromHome()], ids=repr)
def test_detectors_conform(detector):
    mc.check_conformance(detector)


class Vandal(FarFromHome):
    def detect(self, track):
        track.lon[:] = 0
        return super().detect(track)


class Gambler(FarFromHome):
    def detect(self, track):
        score = np.random.default_rng().random(len(track))
        return score, score > 0.9


class Gossip(FarFromHome):
    fits = 0

    def fit(self, tracks):
        Gossip.fits += 1
        self.home_ = tracks[0].xyz[Gossip.fits]
        return self


@pytest.mark.parametrize(
    ("detector", "promise"),
    [(Vandal(), "leave the track alone"), (Gambler(), "twice"), (Gossip(), "whatever the")],
)
def test_a_broken_promise_is_named(detector, promise):
    with pytest.raises(AssertionError, match=promise):
        mc.check_conformance(detector)


def test_a_users_detector_joins_a_cascade(gdf):
    judged = gdf.move.clean_track([FarFromHome(), mc.Detour()], remove=False)
    assert judged["error_class"].dropna().to_dict() == {50: "consensus"}
    assert judged.loc[50, "flagged_by_far_from_home"]


def test_any_detectors_mix(gdf):
    detectors = [mc.JointProbability(), mc.Sequential(scan="greedy"), mc.Roams(), mc.Detour()]
    assert outliers(gdf.move.clean_track(detectors, remove=False)) == [50]
