"""Private: results as text, HTML and plots."""
