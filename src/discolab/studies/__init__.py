"""Private: one module for each command's function. `discolab` exports the functions."""
