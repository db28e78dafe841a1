"""Each protocol as its authors counted it, their slips included. These give the papers' tables."""
