"""The layers of wav2vec2 and Whisper. This alone in earwise needs torch and transformers."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from earwise.base.extras import optional
from earwise.ear.mel import WINDOW, count_frames
from earwise.errors import EarwiseError
from earwise.phones.network import Layer
from earwise.sound.samples import HOP, RATE_HZ, mono
from earwise.sound.sound import Sound

_SHORT_NAMES = {"wav2vec2": "facebook/wav2vec2-base-960h", "whisper": "openai/whisper-tiny"}
_LONGEST_S = 30


class Pretrained:
    """A `Stage` for `model_rdms`: the hidden states of a speech model, called like `whisper:2`.

    Parameters
    ----------
    model : str
        `wav2vec2`, `whisper`, or the folder or Hugging Face name of a model of either family.
    layers : sequence of int, optional
        0 is the input of the first transformer block. By default, all.
    causal : bool
        These models attend to the whole sound, so each frame is found by running the model on the
        sound up to that frame's end, normalised alone. Otherwise one run gives all frames.
    n_frames : int, optional
        The most frames to find.
    """

    def __init__(
        self,
        model: str,
        layers: Iterable[int] | None = None,
        *,
        causal: bool = True,
        n_frames: int | None = None,
    ) -> None:
        self._torch = optional("torch", "pretrained", "A pretrained model")
        transformers = optional("transformers", "pretrained", "A pretrained model")
        transformers.logging.set_verbosity_error()  # it lists the unused weights of the read-out
        transformers.logging.disable_progress_bar()
        source = _SHORT_NAMES.get(model.lower(), model)
        try:
            self._features = transformers.AutoFeatureExtractor.from_pretrained(source)
            network = transformers.AutoModel.from_pretrained(source).float().eval()
        except (OSError, ValueError) as error:
            raise EarwiseError(
                f"{source}: cannot be loaded: {str(error).splitlines()[0]}"
            ) from None
        self._whisper = network.config.model_type == "whisper"
        if not self._whisper and getattr(network.config, "inputs_to_logits_ratio", 0) != 2 * HOP:
            raise EarwiseError(f"{source}: this is not a model like wav2vec2 or Whisper.")
        self._network = network.get_encoder() if self._whisper else network
        n_blocks = network.config.num_hidden_layers
        self._layers = list(range(n_blocks + 1) if layers is None else layers)
        if not self._layers or not all(0 <= layer <= n_blocks for layer in self._layers):
            raise EarwiseError(f"{model}: its layers are 0 to {n_blocks}, got {self._layers}.")
        self._name, self._causal, self._n_frames = model, causal, n_frames

    def __call__(self, sound: Sound) -> dict[str, Layer]:
        samples = mono(sound)
        if not WINDOW <= len(samples) <= _LONGEST_S * RATE_HZ:
            raise EarwiseError(f"{self._name}: a sound must last from 25 ms to {_LONGEST_S} s.")
        frames = np.arange(count_frames(len(samples)))[: self._n_frames]
        if self._causal:
            values = np.stack([self._last(samples[: WINDOW + k * HOP], k) for k in frames], axis=1)
        else:
            values = self._states(samples)[:, self._step(frames)]
        look_ahead_s = 0.0 if self._causal else math.inf
        pairs = zip(self._layers, values, strict=True)
        return {f"{self._name}:{layer}": Layer(each, look_ahead_s) for layer, each in pairs}

    def _step(self, frames: Any) -> Any:
        """Whisper's step j is centred on 20j ms, and wav2vec2's is the 25 ms from there on."""
        return frames // 2 + self._whisper

    def _last(self, prefix: np.ndarray, frame: int) -> np.ndarray:
        if frame % 2 and not self._whisper:  # so that a step ends where the frame does
            return self._states(np.pad(prefix, (HOP, 0)))[:, -1]
        return self._states(prefix)[:, self._step(frame)]

    def _states(self, samples: np.ndarray) -> np.ndarray:
        """Shape (n_layers, n_steps, n_units)."""
        inputs = self._features(samples, sampling_rate=RATE_HZ, return_tensors="pt")
        with self._torch.inference_mode():
            heard = inputs[self._features.model_input_names[0]]
            states = self._network(heard, output_hidden_states=True).hidden_states
        return np.array([states[layer][0].numpy() for layer in self._layers])
