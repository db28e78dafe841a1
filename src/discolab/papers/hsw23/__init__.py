"""DISCO, and the slides of its talk."""

from discolab.papers.hsw23 import layouts, tables, text
from discolab.papers.hsw23.errata import PAPER_ERRATA, SLIDES_ERRATA
from discolab.papers.paper import Paper

PAPER = Paper(
    name="hsw23",
    citation=(
        "Hetz, Schneider and Weinert: Scaling Mobile Private Contact Discovery to Billions of "
        "Users (ESORICS 2023)"
    ),
    layouts=layouts.PAPER,
    rules=(tables.RULES, text.RULES),
    errata=PAPER_ERRATA,
    surveys=layouts.SURVEYS,
)

SLIDES = Paper(
    name="hsw23-slides",
    citation="Hetz: the slides of the talk on DISCO (ESORICS 2023)",
    layouts=layouts.SLIDES,
    rules=(tables.RULES,),
    errata=SLIDES_ERRATA,
)
