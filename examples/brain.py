"""A speech network against the brain (Wingfield et al.): find a layer in simulated listeners.

With real recordings, `earwise rsa` does all of this in one command.
"""

import numpy as np

import earwise
from earwise import brain
from earwise.studies.phonetics import SHIPPED

rng, network = np.random.default_rng(0), earwise.SpeechNetwork.default()
words = {
    path.stem: next(earwise.cut(path, [(0.8, 0.95)])) for path in sorted(SHIPPED.glob("*.opus"))
}
models = brain.model_rdms(words, ["FBK", "L7", "spectrogram"])

# Ten listeners with two regions of 20 sources. The second carries the bottleneck, 80 ms late.
bottleneck = np.array([network.layers(word, "L7")["L7"].values for word in words.values()])
listeners = []
for _ in range(10):
    data = rng.standard_normal((len(words), 40, 40))
    carried = bottleneck @ rng.standard_normal((26, 20)) / (10 * bottleneck.std())
    data[:, 20:, 9 : 9 + bottleneck.shape[1]] += carried.swapaxes(1, 2)
    listeners.append(brain.Responses(data, words, times_s=np.arange(40) / 100))
space = brain.Space.regions({"first": range(20), "second": range(20, 40)})

maps = brain.rsa(models, listeners, space, lags_s=(0, 0.2))
for peak in maps.peaks:
    print(f"{peak.model}: r = {peak.r:.2f} in the {peak.place} region at {peak.lag_s} s")
maps.export("maps")
