"""A small critic of sense, learned from model-labelled ratings. No torch."""
