"""Poems in plain text: rows become pieces, the pieces are divided into poems, and the rest is reported."""
