"""Work built on the API: traces, comparisons, learning the diversity rate, and composing."""
