"""Private: bytes, seconds and dollars at any scale, from formulas."""
