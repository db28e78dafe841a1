"""PIR-PSI, in the version of 11 July 2018."""

from discolab.papers.drrt18 import comparisons, tables, text
from discolab.papers.drrt18.errata import ERRATA
from discolab.papers.paper import Paper

PAPER = Paper(
    name="drrt18",
    citation=(
        "Demmler, Rindal, Rosulek and Trieu: PIR-PSI, Scaling Private Contact Discovery "
        "(PoPETs 2018)"
    ),
    layouts=tables.LAYOUTS,
    rules=(tables.RULES, text.RULES, comparisons.RULES),
    errata=ERRATA,
)
