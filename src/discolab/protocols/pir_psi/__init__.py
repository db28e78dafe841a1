"""PIR-PSI: Demmler, Rindal, Rosulek and Trieu (PoPETs 2018), Fig. 2 and Sect. 8. Its servers 1 and
2 are `offline` and `online`. A client needs no set-up, and keeps nothing."""
