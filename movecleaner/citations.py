"""The works that the methods paragraphs cite, and the form of such a paragraph."""

from collections.abc import Iterable
from importlib.metadata import version

METHODS = "movecleaner.methods"  # In `attrs`: the paragraph on the model that made a table.
PACKAGE = f"the Python package movecleaner (version {version('movecleaner')})"
REFERENCES = {
    "Albertsen et al. 2015": "Albertsen, C. M., Whoriskey, K., Yurkowski, D., Nielsen, A. & Mills "
    "Flemming, J. (2015). Fast fitting of non-Gaussian state-space models to animal movement data "
    "via Template Model Builder. Ecology, 96, 2598-2604.",
    "Bjørneraas et al. 2010": "Bjørneraas, K., Van Moorter, B., Rolandsen, C. M. & Herfindal, I. "
    "(2010). Screening Global Positioning System location data for errors using animal movement "
    "characteristics. Journal of Wildlife Management, 74, 1361-1366.",
    "Gelman et al. 2008": "Gelman, A., Jakulin, A., Pittau, M. G. & Su, Y.-S. (2008). A weakly "
    "informative default prior distribution for logistic and other regression models. Annals of "
    "Applied Statistics, 2, 1360-1383.",
    "Hirt et al. 2017": "Hirt, M. R., Jetz, W., Rall, B. C. & Brose, U. (2017). A general scaling "
    "law reveals why the largest animals are not the fastest. Nature Ecology & Evolution, 1, "
    "1116-1122.",
    "Horne et al. 2007": "Horne, J. S., Garton, E. O., Krone, S. M. & Lewis, J. S. (2007). "
    "Analyzing animal movements using Brownian bridges. Ecology, 88, 2354-2363.",
    "Janiczek & DeYoung 1987": "Janiczek, P. M. & DeYoung, J. A. (1987). Computer programs for sun "
    "and moon illuminance. US Naval Observatory Circular 171.",
    "Johnson et al. 2008": "Johnson, D. S., London, J. M., Lea, M.-A. & Durban, J. W. (2008). "
    "Continuous-time correlated random walk model for animal telemetry data. Ecology, 89, "
    "1208-1215.",
    "Jonsen et al. 2005": "Jonsen, I. D., Mills Flemming, J. & Myers, R. A. (2005). Robust "
    "state-space modeling of animal movement data. Ecology, 86, 2874-2880.",
    "Jonsen et al. 2019": "Jonsen, I. D., McMahon, C. R., Patterson, T. A., Auger-Méthé, M., "
    "Harcourt, R., Hindell, M. A. & Bestley, S. (2019). Movement responses to environment: fast "
    "inference of variation among southern elephant seals with a mixed effects model. Ecology, "
    "100, e02566.",
    "Kranstauber et al. 2026": "Kranstauber, B., Safi, K. & Scharf, A. K. (2026). move2utils: a "
    "utility toolkit for the move2 ecosystem. bioRxiv, doi:10.64898/2026.07.07.736908.",
    "Lisovski et al. 2012": "Lisovski, S., Hewson, C. M., Klaassen, R. H. G., Korner-Nievergelt, "
    "F., Kristensen, M. W. & Hahn, S. (2012). Geolocation by light: accuracy and precision "
    "affected by environmental factors. Methods in Ecology and Evolution, 3, 603-612.",
    "McClintock 2017": "McClintock, B. T. (2017). Incorporating telemetry error into hidden Markov "
    "models of animal movement using multiple imputation. Journal of Agricultural, Biological and "
    "Environmental Statistics, 22, 249-269.",
    "Korn & Graubard 1998": "Korn, E. L. & Graubard, B. I. (1998). Confidence intervals for "
    "proportions with small expected number of positive counts estimated from survey data. Survey "
    "Methodology, 24, 193-201.",
    "Michelot 2025": "Michelot, T. (2025). hmmTMB: hidden Markov models with flexible covariate "
    "effects in R. Journal of Statistical Software, 114(5).",
    "Rubin 1987": "Rubin, D. B. (1987). Multiple Imputation for Nonresponse in Surveys. Wiley.",
    "Safi 2026": "Safi, K. (2026). Self-thresholding hierarchical outlier-detection for animal "
    "movement tracks. bioRxiv, doi:10.64898/2026.07.11.737894.",
    "Shankar et al. 2025": "Shankar, R., Wilms, I., Raymaekers, J. & Tarr, G. (2025). Robust "
    "outlier-adjusted mean-shift estimation of state-space models. arXiv:2511.15155.",
    "Wood 2017": "Wood, S. N. (2017). Generalized Additive Models: An Introduction with R, 2nd "
    "edition. CRC Press.",
    "Zucchini et al. 2016": "Zucchini, W., MacDonald, I. L. & Langrock, R. (2016). Hidden Markov "
    "Models for Time Series, 2nd edition. CRC Press.",
}


def with_references(sentences: Iterable[object]) -> str:
    """Join the sentences, but for any that is empty or false, and add the works that they cite."""
    paragraph = " ".join(map(str, filter(None, sentences)))
    return "\n\n".join([paragraph, *(full for key, full in REFERENCES.items() if key in paragraph)])


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "track"), counted(1200, "fix")
    ('1 track', '1,200 fixes')
    """
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"


def left_out(n_fixes: int) -> str:
    """Return the sentence on the fixes that a model was spared, if there were any."""
    sentence = (
        f"The package's default cleaning first removed {counted(n_fixes, 'fix')} as outlying."
    )
    return sentence if n_fixes else ""
