"""Mobile private contact discovery."""
