"""Adaptive receptive fields (Bellur, Carlin and Elhilali): learn to tell speech from noise."""

import numpy as np

import earwise
from earwise.studies.phonetics import SHIPPED

RATE_HZ = 16_000
rng = np.random.default_rng(0)


def rumble(n_samples):
    swell = 1 + np.sin(2 * np.pi * rng.uniform(2, 6) * np.arange(n_samples) / RATE_HZ)
    noise = np.convolve(rng.standard_normal(n_samples), np.ones(8), "same") * swell
    return noise / noise.std()


def in_rumble(path):
    speech = earwise.load(path).resample(RATE_HZ).samples[0]
    return earwise.Sound(2 * speech / speech.std() + rumble(len(speech)), RATE_HZ)


speech = [in_rumble(path) for path in sorted(SHIPPED.glob("*.opus"))[::2]]
noise = [earwise.Sound(rumble(3 * RATE_HZ), RATE_HZ) for _ in speech]
model = earwise.LinearPlasticity().fit(speech[:15], noise[:15])

found, false_alarms = model.predict(speech[15:]), model.predict(noise[15:])
print(f"Speech by new voices is found in {np.sum(found)} of {len(found)} clips,")
print(f"and imagined in {np.sum(false_alarms)} of {len(false_alarms)} clips of noise.")
