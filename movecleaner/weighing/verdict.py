"""From the evidence on a track's runs to each fix's probability, class and reason."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.weighing.chain import fix_chances, run_chances
from movecleaner.weighing.evidence.setting import SETTING
from movecleaner.weighing.evidence.shape import SHAPE
from movecleaner.weighing.evidence.topic import COARSE, Look, Topic
from movecleaner.weighing.impossible import certain_log_odds, with_certain
from movecleaner.weighing.model import Model
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import SHORT_FIXES, join_runs, run_keys, runs_of, sum_over
from movecleaner.weighing.screen import PLAINLY_GOOD, SCREEN_TOPICS

# The states of the chain, in the order of the model's outputs.
CLASSES = (
    *("physiological", "block", "geometric_spike", "poor_fix", "argos_error"),
    *("frozen", "mistimed", "placeholder"),
)
BY_FLAGS = "consensus"
# Where the model has no evidence, one flag leaves a fix in doubt, and two remove it.
UNHEARD_LOG_ODDS, FLAG_LOG_ODDS = -3.0, 2.0
# The model has met only invented Argos errors, so a path fitted to the track has an equal say. On
# real tags the two find more errors than the model alone, and lose fewer good fixes.
SECOND_OPINION = 0.5
REASONS_GIVEN = 3
SCREENED = {topic.name for topic in SCREEN_TOPICS}


class Flags(NamedTuple):
    """The objections of a detector that the model does not know, and its words for each."""

    flag: Mask
    say: Callable[[int], str]


class Claim(NamedTuple):
    """Runs that break a limit which the user knows. The model cannot lower their log odds."""

    runs: Ints
    log_odds: Floats
    say: Callable[[int, int], str]

    def within(self, fixes: Mask) -> "Claim":
        """Return the claim on the runs that have none but these fixes."""
        own = sum_over(~fixes, self.runs) == 0
        return Claim(self.runs[own], self.log_odds[own], self.say)


def with_runs(look: Look, more: Sequence[Ints]) -> Look:
    """Return a look that also has some runs which the first look dropped, or never had."""
    if not any(map(len, more)):
        return look
    n_fixes = len(look.track)
    runs = join_runs(n_fixes, look.runs, *more)
    log_odds = np.full(len(runs), PLAINLY_GOOD)
    log_odds[_places(n_fixes, look.runs, runs)] = look.first_log_odds
    return replace(look, runs=runs, first_log_odds=log_odds)


def _places(n_fixes: int, some: Ints, runs: Ints) -> Ints:
    return run_keys(n_fixes, runs).searchsorted(run_keys(n_fixes, some))


class Weighing:
    """Hears topics of evidence on the runs of a track, and weighs them all together."""

    def __init__(
        self, look: Look, model: Model, flags: Sequence[Flags] = (), claims: Sequence[Claim] = ()
    ) -> None:
        votes = sum(one.flag.astype(int) for one in flags)
        flagged = [runs_of(np.asarray(votes > least)) for least in range(len(flags))]
        self.look = with_runs(look, [*flagged, *(claim.runs for claim in claims)])
        self._judge, self._flags, self._claims = model.judge, flags, claims
        self._topics: dict[str, Topic] = {}
        self._heard: dict[str, Table] = {}
        self._votes = self._mean(np.asarray(votes)) if flags else np.zeros(len(self.look.runs))
        self._is_open = np.zeros(len(self.look.runs), dtype=bool)
        self._share: Floats = np.zeros(len(self.look.runs))
        self._opinion: Floats = self._share
        self._certain = certain_log_odds(look.track, self.look.runs)
        self.hear(SETTING)

    def hear(self, topic: Topic, fixes: Mask | None = None) -> None:
        """Take a topic's evidence on the runs that lie within some fixes."""
        if not len(self.look.runs) or (fixes is None and topic.name in self._heard):
            return
        if (table := topic.measure(self.look)) is None:
            return
        heard = self._judge.hear({topic.name: table}, self.look.families)
        if fixes is not None:
            heard = np.where(self.within(fixes)[:, None], heard, self._heard.get(topic.name, 0))
        self._topics[topic.name], self._heard[topic.name] = topic, heard

    def open(self, fixes: Mask | None = None) -> None:
        """Let the model judge the runs that lie within some fixes."""
        self._is_open |= fixes is None or self.within(fixes)

    def pool(self, p_error: Floats) -> None:
        """Take a second model's opinion on single fixes, which is NaN where it has none."""
        chances = np.nan_to_num(p_error, nan=0.5).clip(1e-4, 1 - 1e-4)
        self._share = np.where(self.within(~np.isnan(p_error)), SECOND_OPINION, 0.0)
        self._opinion = sum_over(np.log(chances / (1 - chances)), self.look.runs)

    def within(self, fixes: Mask | None) -> Mask:
        """Return the runs that have none but these fixes."""
        return np.ones_like(self._is_open) if fixes is None else self._mean(fixes) == 1

    def weigh(self) -> Floats:
        """Return each fix's probability of a gross error, given all that was heard."""
        self._outputs = self._conclude(self._heard)
        pooled = (1 - self._share) * self._outputs[:, 0] + self._share * self._opinion
        unheard = np.where(self._votes > 0, UNHEARD_LOG_ODDS, -np.inf)
        log_odds = np.where(self._is_open, with_certain(pooled, self._certain), unheard)
        log_odds += FLAG_LOG_ODDS * self._votes
        p_error, self._likeliest, self._claimant = self._chain(log_odds, self._claims)
        return p_error

    def weigh_only(self, topics: Collection[Topic], runs: Mask, claims: Sequence[Claim]) -> Floats:
        """Return the probabilities that one detector's evidence would give alone."""
        outputs = self._conclude([SETTING.name, *(topic.name for topic in topics)])
        log_odds = np.where(
            runs & bool(topics), with_certain(outputs[:, 0], self._certain), -np.inf
        )
        return self._chain(log_odds, claims)[0]

    def classes(self, fixes: Ints) -> list[str]:
        """Return the likeliest class of each of some fixes, as last weighed."""
        names = np.array([*CLASSES, BY_FLAGS])
        codes = np.where(self._is_open, self._outputs[:, 1:].argmax(axis=1), len(CLASSES))
        first, stop = self.look.runs.T
        is_block = (stop - first > 1) & (first > 0) & (stop < len(self.look.track))
        codes = np.where(self._claimant >= 0, is_block, codes)  # The first two classes.
        return names[np.append(codes, len(CLASSES))[self._likeliest[fixes]]].tolist()

    def reasons(self, fixes: Ints) -> list[str]:
        """Word the evidence that weighed most against each of some fixes, as last weighed."""
        runs = self._likeliest[fixes]
        ranked = self._rank(np.unique(runs[runs >= 0]))
        said: dict[int, str] = {}
        reasons = []
        for fix, run in zip(fixes.tolist(), runs.tolist(), strict=True):
            first, stop = self.look.runs[run] if run >= 0 else (fix, fix + 1)
            if stop - first <= SHORT_FIXES:
                reasons.append(self._say(run, fix, ranked.get(run, [])))
                continue
            if run not in said:
                words = self._say(run, (first + stop) // 2, ranked[run])
                said[run] = f"one of {stop - first:,} fixes in a row: {words}"
            reasons.append(said[run])
        return reasons

    def _mean(self, values: Floats | Mask) -> Floats:
        runs = self.look.runs
        return sum_over(values, runs) / (runs[:, 1] - runs[:, 0])

    def _conclude(self, names: Collection[str]) -> Table:
        if not self._heard:
            return np.zeros((0, 1 + len(CLASSES)), dtype=np.float32)
        total = np.zeros(self._heard[SETTING.name].shape, dtype=np.float32)
        for name in filter(self._heard.__contains__, names):
            total += self._heard[name]
        outputs = self._judge.conclude(total, self.look.families)
        # With only a part of what the first look had, the judge takes Argos's noise for errors.
        if SCREENED.issuperset(filter(self._heard.__contains__, names)):
            coarse = self.look.families == COARSE
            outputs[coarse, 0] = np.minimum(outputs[:, 0], self.look.first_log_odds)[coarse]
        return outputs

    def _chain(self, log_odds: Floats, claims: Sequence[Claim]) -> tuple[Floats, Ints, Ints]:
        """Return each fix's probability and likeliest run, and the claim that raised each run."""
        n_fixes, runs, claimant = len(self.look.track), self.look.runs, np.full(len(log_odds), -1)
        p_error, likeliest = fix_chances(n_fixes, runs, run_chances(n_fixes, runs, log_odds))
        for number, claim in enumerate(claims):
            places, log_odds = _places(n_fixes, claim.runs, runs), log_odds.copy()
            claimant[places[claim.log_odds > log_odds[places]]] = number
            log_odds[places] = np.maximum(log_odds[places], claim.log_odds)
            # A limit only adds to what goes, though its runs may displace the model's.
            claimed, by_run = fix_chances(n_fixes, runs, run_chances(n_fixes, runs, log_odds))
            likeliest, p_error = (
                np.where(claimed > p_error, by_run, likeliest),
                np.fmax(claimed, p_error),
            )
        return p_error, likeliest, claimant

    def _rank(self, runs: Ints) -> dict[int, list[Topic]]:
        """Order the topics by what each adds to the odds, when heard first and when heard last."""
        names = [name for name in self._heard if name != SETTING.name]
        if not (names and len(runs)):
            return {run: [] for run in runs.tolist()}
        setting, heard = self._heard[SETTING.name][runs], [self._heard[n][runs] for n in names]
        total = setting + sum(heard)
        trials = [
            setting,
            total,
            *(setting + one for one in heard),
            *(total - one for one in heard),
        ]
        families = np.tile(self.look.families[runs], len(trials))
        outputs = self._judge.conclude(np.concatenate(trials), families)
        log_odds = outputs[:, 0].reshape(len(trials), -1)
        first, last = np.split(log_odds[2:], 2)
        weights = (first - log_odds[0] + log_odds[1] - last).T
        return {
            run: [self._topics[names[k]] for k in np.argsort(-own) if own[k] > 0]
            for run, own in zip(runs.tolist(), weights, strict=True)
        }

    def _say(self, run: int, fix: int, topics: Sequence[Topic]) -> str:
        phrases = list(filter(None, (one.say(fix) for one in self._flags if one.flag[fix])))
        if run < 0:
            return "; ".join(phrases)
        if self._claimant[run] >= 0:
            phrases.insert(0, self._claims[self._claimant[run]].say(*self.look.runs[run]))
        for topic in topics if self._is_open[run] else ():
            if len(phrases) < REASONS_GIVEN and (phrase := topic.say(self.look, run, fix)):
                phrases.append(phrase)
        return "; ".join(phrases) or SHAPE.say(self.look, run, fix)
