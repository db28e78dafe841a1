"""Kales et al., "Mobile Private Contact Discovery at Scale"."""

from discolab.papers.krs19 import tables, text
from discolab.papers.krs19.errata import ERRATA
from discolab.papers.krs19.layouts import LAYOUTS
from discolab.papers.paper import Paper

PAPER = Paper(
    name="krs19",
    citation=(
        "Kales, Rechberger, Schneider, Senker and Weinert: Mobile Private Contact Discovery at "
        "Scale (USENIX Security 2019)"
    ),
    layouts=LAYOUTS,
    rules=(tables.RULES, text.RULES),
    errata=ERRATA,
)
