"""`mask` and `cutout` with the fast model, for tests that are not about the model."""

from functools import partial

import popout

run_fast_mask = partial(popout.mask, model="fast")
run_fast_cutout = partial(popout.cutout, model="fast")
