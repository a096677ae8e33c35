"""Spike coding of noise (Ullmann and Bourlard): the louder a noise, the more spikes it takes."""

import numpy as np

import earwise
from earwise.listening import DEMO

hiss = earwise.Sound(np.random.default_rng(0).standard_normal(16_000), 16_000)
for level_db in (40, 55, 70):
    density = earwise.spike_density(hiss, level_db_spl=level_db)
    print(f"White noise at {level_db} dB SPL: {density.d5:,.0f} spikes a second")

noise = earwise.intrusiveness(DEMO)  # from the pauses of a recording, with no clean reference
print(f"The demo: {noise.spikes_per_s:,.0f} spikes a second, rated {noise.intrusiveness:.1f} of 5")

earwise.spike_code(DEMO, level_db_spl=50).save("spikes.png")
