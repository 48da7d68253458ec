"""The ages that make it safe to clear leftovers beside running builds, with no lock.

A manifest names only files that were at most `REUSABLE` old when its build found them, and the
build commits within `LONGEST_BUILD`. So no later manifest names a file that is `COLLECTABLE` now.
The rest of that time allows for clocks that disagree.
"""

from datetime import timedelta

REUSABLE = timedelta(hours=1)
LONGEST_BUILD = timedelta(hours=24)
COLLECTABLE = timedelta(hours=48)
