"""Private: grids of points, run on local processes or a cluster, and kept in a folder."""
