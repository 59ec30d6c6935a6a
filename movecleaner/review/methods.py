"""A run's provenance, as a paragraph for the methods of a paper."""

from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from typing import Any

from movecleaner.citations import counted, with_references
from movecleaner.cleaning.overrides.choices import ON_FIXES
from movecleaner.detectors import catalogue
from movecleaner.errors import InputError
from movecleaner.wording import say_distance, say_duration

# What each detector measures, and whose idea that is.
DETECTORS = {
    "Frozen": ("exact repeats of a position", None),
    "SpeedCap": ("the distance that the animal could cover between fixes", None),
    "Excursion": (
        "the animal's other movements and visits to the place, with the tag's own report",
        None,
    ),
    "Bridge": ("the distance from a Brownian bridge between neighbours", "Horne et al. 2007"),
    "Detour": ("the length of out-and-back detours", "cf. Bjørneraas et al. 2010"),
    "JointProbability": ("the joint probability of speed, turning and their changes", "Safi 2026"),
    "GpsQuality": ("the quality of each fix, where the tag reported it", None),
    "DopLimit": ("a limit on the dilution of precision", None),
    "SpikeRule": ("fast steps to and from a sharp turn", "Bjørneraas et al. 2010"),
    "Sequential": ("a sequential scan of the probability of each step", None),
    "Vote": ("a vote among three tests of the probability of each step", None),
    "Roams": ("a robust mean-shift state-space model", "Shankar et al. 2025"),
    "Ctcrw": (
        "residuals from a continuous-time correlated random walk",
        "Johnson et al. 2008; Albertsen et al. 2015",
    ),
}
# What two of them measured up to release 0.2.0, whose records name no model.
BEFORE_THE_MODEL = {
    "SpeedCap": "a limit on the distance covered between fixes",
    "Excursion": "the odds that each detour of up to six fixes was an error rather than a real "
    "trip, given the quality of the fixes, the animal's other movements, and other visits to the "
    "place",
}
OF_RUNS = {"Frozen", "SpeedCap", "Excursion"}
COSTLY = {"JointProbability", "Sequential", "Roams"}  # Asked only where OF_RUNS leave doubt.
CASCADE_SOURCES = "after Safi 2026; Kranstauber et al. 2026"
SENSORS = {"gps": ", on GPS fixes", "argos": ", on Argos fixes"}
UNITS = {"v_max": " m/s", "mass": " kg"}
DOUBTS = {
    "min_satellites": "under {:g} satellites",
    "max_dop": "a DOP over {:g}",
    "max_error_m": "a stated error over {:g} m",
}
RULES = {
    "class_aware": "the class-aware rule, which weighs the kinds of evidence against each fix",
    "strict": "the strict rule, which needs geometric and speed or kinematic evidence to agree",
    "majority": "majority vote",
    "any": "removing every fix that any of them flagged",
    "weighted_evidence": "the sum of their log scores",
}
SET_ASIDE = {
    "no_position": "without a position",
    "no_time": "without a time",
    "bad_time": "with an implausible time",
    "duplicate": "duplicated",
    "outside_deployment": "outside a deployment",
    "marked": "already marked as outlying",
    "off_animal": "made off the animal",
}


def methods_text(provenance: Mapping[str, Any]) -> str:
    """Describe a run in one paragraph, followed by its references.

    Parameters
    ----------
    provenance : mapping
        ``gdf.move.provenance``.

    Returns
    -------
    str
        The paragraph and each reference, with blank lines between them.

    Examples
    --------
    >>> print(methods_text(gdf.move.clean_track().move.provenance))
    We cleaned 400 records from 2 tracks with the Python package movecleaner (version ...
    """
    counts = provenance["counts"]
    if counts["kept"] + counts["outlier"] and not provenance["tracks"]:
        raise InputError(
            "This table holds tracks that the record of its run does not name, so the methods "
            "cannot be stated. Clean the table after renaming or adding tracks."
        )
    return with_references(sentence for say in PARTS for sentence in say(provenance))


def speed_limit_m_s(track: Mapping[str, Any]) -> float | None:
    """Return the limit at its usual interval for a track of the provenance, if it had one."""
    limit = _speed_limit(track)
    return limit["reach_m"] / limit["typical_lag_s"] if limit else None


def _speed_limit(track: Mapping[str, Any]) -> Mapping[str, Any]:
    limits = [*track["learned"].values(), *track["learned"].get("cascade", {}).values()]
    return next((x for x in limits if x.get("reach_m") and x.get("typical_lag_s")), {})


def _opening(provenance: Mapping[str, Any]) -> Iterable[str]:
    package = f"the Python package movecleaner (version {provenance['version']})"
    records = counted(provenance["counts"]["rows"], "record")
    data = f"{records} from {counted(len(provenance['tracks']), 'track')}"
    if provenance.get("is_selection"):
        yield f"The {data} described here were selected after cleaning with {package}."
    else:
        yield f"We cleaned {data} with {package}."


def _deployments(provenance: Mapping[str, Any]) -> Iterable[str]:
    if sheet := provenance.get("deployments"):
        read = [
            f"{word} {sheet[side]}"
            for word, side in (("from", "start"), ("to", "end"))
            if sheet.get(side) not in (None, side)
        ]
        read += [f"in the time zone {sheet['tz']}"] * (sheet["tz"] not in ("UTC", "GMT"))
        recovery_h = sheet["recovery_s"] / 3600
        yield (
            "Tracks were cut to their deployment dates"
            + (f" ({', '.join(read)})" if read else "")
            + (f", less the first {recovery_h:.4g} h after capture." if recovery_h else ".")
        )
    if provenance.get("off_animal"):
        yield (
            f"The ends of {'any track without dates' if sheet else 'each track'} were searched for "
            "fixes made off the animal, judged against its own pace and longest rests."
        )
    elif "off_animal" in provenance and provenance["consensus"]:
        yield "No fix was removed for seeming to be off the animal."


def _screening(provenance: Mapping[str, Any]) -> Iterable[str]:
    found = [
        f"{count:,} {SET_ASIDE.get(status, status.replace('_', ' '))}"
        for status, count in provenance["counts"].items()
        if count and status not in ("rows", "kept", "outlier")
    ]
    if found:
        yield f"Unusable records were set aside first: {_join(found)}."


def _detectors(provenance: Mapping[str, Any]) -> Iterable[str]:
    tracks = list(provenance["tracks"].values())
    used = {
        name: (settings, learned)
        for name, settings in provenance["detectors"].items()
        if (learned := [track["learned"][name] for track in tracks if name in track["learned"]])
    }
    if not used:
        yield "No track was long enough to judge."
    voters, rule, model = [], provenance["consensus"], provenance.get("model")
    for name, (settings, learned) in used.items():
        if settings["class"] == "Cascade" and isinstance(settings["detectors"], Mapping):
            inner = {
                n: t | {"learned": t["learned"].get(name, {})}
                for n, t in provenance["tracks"].items()
            }
            yield from _detectors({**settings, "tracks": inner})
        elif "error_class" in settings:
            count = sum(
                t.get("classes", {}).get(settings["error_class"] or name, 0) for t in tracks
            )
            asked = learned[0].get("rule")
            if settings["class"] == "Frozen":
                if count:
                    yield f"We removed {counted(count, 'frozen position')}, repeated before a leap."
                continue
            cause = (
                f"Our protocol asked for {asked}, which"
                if asked
                else f"A rule of our own ({_given(settings, has_model=False)})"
            )
            yield (
                f"{cause} removed {counted(count, 'fix')}."
                if count or not provenance.get("is_selection")
                else f"{cause} was applied."
            )
        else:
            voters.append(settings)
    if not voters:
        return
    if model and rule == "class_aware":
        yield from _weighing(voters, model)
    else:
        decides = len(voters) == 1 or rule == "any"
        yield f"Fixes were judged by {_join([_detector(v, decides, bool(model)) for v in voters])}."
        combined = f"were combined by {RULES.get(rule, 'a rule of our own')}"
        if rule and model:
            yield f"Their flags {combined} ({CASCADE_SOURCES})."
        elif rule:
            yield f"The detectors ran in an iterative cascade ({CASCADE_SOURCES}), and {combined}."
        if model and any(one["class"] in OF_RUNS for one in voters):
            yield f"Evidence on runs of fixes was weighed by the model {model}."
    if start := provenance.get("taught_from"):
        yield f"We had taught that model with our own data, starting from the package's {start}."
    if rule == "class_aware" and (cut := provenance.get("max_p_error")):
        yield f"A fix was removed if its probability of a gross error exceeded {cut:g}."
    voting = {name for name, (settings, _) in used.items() if settings in voters}
    if short := [track["fixes"] for track in tracks if voting.isdisjoint(track["learned"])]:
        yield (
            f"{counted(len(short), 'track')}, with {counted(sum(short), 'fix')}, "
            f"{'was' if len(short) == 1 else 'were'} too short to judge."
        )


def _weighing(voters: Sequence[Mapping[str, Any]], model: str) -> Iterable[str]:
    """Describe the default rule, as docs/cascade.md does."""
    can_wait = any(one["class"] in OF_RUNS for one in voters)
    first, later = (
        [
            _detector(one, decides=len(voters) == 1, has_model=True)
            for one in voters
            if (can_wait and one["class"] in COSTLY) == waits
        ]
        for waits in (False, True)
    )
    yield (
        "Every run of one or more fixes that left the track was a candidate for a class of error "
        f"({CASCADE_SOURCES})."
    )
    yield f"The evidence on each run came from {_join(first)}."
    if later:
        yield f"Where doubt was left, it also came from {_join(later)}."
    yield (
        f"A model ({model}), fitted to real tags' errors laid on real tracks, turned that evidence "
        "into odds, and all runs were weighed together, so that one bad fix could not vouch for "
        "the next."
    )


def _detector(settings: Mapping[str, Any], decides: bool, has_model: bool) -> str:
    words, source = DETECTORS.get(settings["class"], ("a detector of our own", None))
    words = words if has_model else BEFORE_THE_MODEL.get(settings["class"], words)
    label = _given(settings, has_model)
    if settings["class"] == "GpsQuality" and not decides:  # Or it would read as a filter.
        doubts = " or ".join(phrase.format(settings[key]) for key, phrase in DOUBTS.items())
        label = f"GpsQuality: {doubts} cast doubt on a fix, but did not alone remove it"
    return f"{words} ({label}; {source})" if source else f"{words} ({label})"


def _given(settings: Mapping[str, Any], has_model: bool) -> str:
    """Return a detector's name and parameters, less the many defaults of the costly ones."""
    kind = settings["class"]
    # A detector of the user's may have its own use for these names.
    unsaid = ["class", "error_class", *(("learn", "sensor") if kind in DETECTORS else ())]
    if has_model and kind in COSTLY:
        defaults = signature(catalogue.DETECTORS[kind]).parameters
        unsaid += [key for key, one in defaults.items() if settings.get(key) == one.default]
    given = [
        f"{key} set for each track{UNITS.get(key, '') and f', in{UNITS[key]}'}"
        if isinstance(value, Mapping)
        else f"{key} = {value}{UNITS.get(key, '')}"
        for key, value in settings.items()
        if key not in unsaid and value not in (None, {})
    ]
    if given and kind in DETECTORS and settings.get("learn"):
        given.append(
            "as well as the learned reach" if has_model else "or the learned limit if lower"
        )
    name = kind + (SENSORS.get(settings.get("sensor", ""), "") if kind in DETECTORS else "")
    return f"{name}: {', '.join(given)}" if given else name


def _limits(provenance: Mapping[str, Any]) -> Iterable[str]:
    reference = provenance["reference_fixes"]
    source = counted(reference, "reference fix") if reference else "each track itself"
    if group := provenance.get("pool_by"):
        source = f"all the animals of each group{_column(group)}"
    states = f", for each behavioural state{_column(s)}" if (s := provenance["state"]) else ""
    has_model = bool(provenance.get("model"))
    if any(track["learned"] for track in provenance["tracks"].values()):
        learned = "Usual movement was" if has_model else "Limits that were not given were"
        yield f"{learned} learned from {source}{states}."
    if any(settings.get("mass") for settings in provenance["detectors"].values()):
        yield "Top speeds were derived from body mass in kilograms (Hirt et al. 2017)."
    # As speeds, since tracks differ in their intervals: 969 m in 2 min is more than 1 km in 10.
    speeds = [
        (
            speed_limit_m_s(track),
            f"{say_distance(limit['reach_m'])} in {say_duration(limit['typical_lag_s'])}",
        )
        for track in provenance["tracks"].values()
        if (limit := _speed_limit(track))
    ]
    if speeds:
        low, high = (f"{m_s:.3g} m/s ({reach})" for m_s, reach in (min(speeds), max(speeds)))
        span = f"was {low}" if low == high else f"ranged from {low} to {high} among tracks"
        yield f"At the median sampling interval, the {'reach' if has_model else 'limit'} {span}."


def _column(name: str) -> str:
    return "" if name == "given" else f" ({name})"


def _outcome(provenance: Mapping[str, Any]) -> Iterable[str]:
    kept, outliers = provenance["counts"]["kept"], provenance["counts"]["outlier"]
    review = provenance["overrides"]
    if dates := review.get("dates"):
        yield f"We set {counted(dates, 'deployment date')} by eye, and left out the fixes beyond."
    if choices := [f"to {v} {counted(review[v], 'fix')}" for v in ON_FIXES if review.get(v)]:
        yield f"On visual review, we chose {_join(choices)}, whatever the detectors found."
    if provenance.get("is_selection") and not outliers:
        yield f"The selection holds {counted(kept, 'kept fix')}."
        return
    if doubtful := sum(track.get("doubtful", 0) for track in provenance["tracks"].values()):
        yield f"We kept {counted(doubtful, 'doubtful fix')} (probability of error 0.1 or more)."
    share = f" ({100 * outliers / (kept + outliers):.3g}% of the usable fixes)" if outliers else ""
    removed = counted(outliers, "outlier") + share
    yield f"In all, we removed {removed} and kept {counted(kept, 'fix')}."


def _join(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


PARTS = (_opening, _deployments, _screening, _detectors, _limits, _outcome)
