"""The programs that feint is timed beside, each set up as its expert would.

A peer is a class. Making one loads it and warms it up, and sets `about` to its version and setup.
Calling it does one turn's work, and returns the seconds that this took with what it computed.
One with a pretrained model first runs a little outside the clock, because the system may have
dropped its mapped weights while the others had their turns.
"""
