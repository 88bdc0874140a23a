"""Rich tables and HTML, drawn from plain records."""
