"""DISCO: Hetz, Schneider and Weinert, "Scaling Mobile Private Contact Discovery to Billions of
Users" (ESORICS 2023), Sect. 4."""
