import re
import runpy
from decimal import Decimal
from itertools import zip_longest

import pytest
from samples import ROOT

renderer = runpy.run_path(str(ROOT / "vignettes" / "render.py"))
every_lesson = pytest.mark.parametrize("script", renderer["scripts"](), ids=lambda path: path.stem)

OUTPUT = re.compile(r"```text\n(.*?)\n```", re.DOTALL)
# Not a part of a name, a version or a DOI.
NUMBER = re.compile(r"((?<![\w./])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?(?![\w/]|\.\d))")
LARGEST_EXACT = 999  # A smaller whole number is a count or a date; a larger one may be rounded.


def is_same_number(first, second):
    """Allow one unit in the last digit, which may be rounded the other way on another platform."""
    first, second = (Decimal(text.replace(",", "")) for text in (first, second))
    unit = Decimal(10) ** min(first.as_tuple().exponent, second.as_tuple().exponent)
    is_exact = unit == 1 and abs(first) <= LARGEST_EXACT
    return abs(first - second) <= (0 if is_exact else unit)


def is_same_output(first, second):
    """Ignore the spacing, which follows the width of the numbers."""
    first, second = NUMBER.split(first), NUMBER.split(second)
    words = [[text.split() for text in parts[::2]] for parts in (first, second)]
    return words[0] == words[1] and all(map(is_same_number, first[1::2], second[1::2]))


def differences(stored, fresh):
    """Return the parts of a page that have changed. Every second part is printed output."""
    parts = zip_longest(OUTPUT.split(stored), OUTPUT.split(fresh), fillvalue="")
    return [
        f"The page has:\n{old}\n\nThe lesson gives:\n{new}"
        for place, (old, new) in enumerate(parts)
        if not (is_same_output(old, new) if place % 2 else old == new)
    ]


def stored_page(script):
    return (renderer["PAGES"] / f"{script.stem}.md").read_text(encoding="utf-8")


@every_lesson
def test_the_lesson_runs_and_its_page_is_current(script, tmp_path):
    fresh = renderer["render"](script, tmp_path).read_text(encoding="utf-8")
    assert list(tmp_path.glob("figures/*.png"))
    if changed := differences(stored_page(script), fresh):
        advice = (
            f"docs/lessons/{script.stem}.md is stale. Run `python vignettes/render.py "
            f"{script.stem}`, and check that the lesson's prose still fits its output and figures."
        )
        pytest.fail("\n\n".join([advice, *changed]), pytrace=False)


@every_lesson
def test_the_prose_leaves_numbers_to_the_output(script):
    code_or_level = r"```.*?```|`.*?`|\b9[05]% (interval|ellipse)"
    assert NUMBER.findall(re.sub(code_or_level, "", stored_page(script), flags=re.DOTALL)) == []


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("0.30", "0.29", False),
        ("-0.00", " 0.00", False),
        ("7,563", "7,564", False),
        ("6.3e+06", "6.2e+06", False),
        ("0.30", "0.32", True),
        ("7,563", "7,565", True),
        ("6.3e+06", "6.3e+05", True),
        ("72", "73", True),
        ("08-10", "08-11", True),
        ("0.1.0", "0.2.0", True),
        ("outliers", "fixes", True),
        ("7,563 m", "7,563 m, 4 m", True),
        ("Prose", "Other prose", True),
        ("round(0.5)", "round(0.6)", True),
        ("The end.", "The end.\n\n```text\nMore.\n```", True),
    ],
)
def test_only_a_last_digit_may_change(old, new, is_stale):
    page = (
        "Prose.\n\n```python\nround(0.5)\n```\n\n"
        "```text\n72 outliers by 2023-08-10 (version 0.1.0)\n0.30 -0.00 6.3e+06 7,563 m\n```\n\n"
        "The end."
    )
    assert bool(differences(page, page.replace(old, new))) == is_stale
