"""The terms of merit, a file for each."""

from poetgen.parts import import_all

import_all(__name__, __path__)
