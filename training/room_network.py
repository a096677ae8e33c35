"""The network that judges a room from a few seconds of speech."""

import torch
from torch import Tensor, nn

from earwise.reverb.hearing import N_CHANNELS
from training.layers import Layer, Recurrence, by_step, to_onnx

_HIDDEN, _HEADS = 128, 8
_RANGE = 11  # natural-log units below the peak: 96 dB


def _features(levels: Tensor) -> Tensor:
    """Each level from its channel's loud moments, and from its quiet ones: gain cancels in both."""
    levels = (levels - levels.amax((1, 2), keepdim=True)).clamp(min=-_RANGE)
    power = (2 * levels).exp()
    loud = power.mean(1, keepdim=True).log() / 2
    quiet = -(1 / power).mean(1, keepdim=True).log() / 2
    planes = [0.7 * (levels - 0.8 * loud) + 1.7, 2 * torch.tanh((levels - quiet) / 3) - 1]
    return torch.stack(planes, 1)


class RoomNetwork(nn.Module):
    """Convolutions and an LSTM gather evidence every 40 ms, and attention pools it over time."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                Layer(2, 32, (6, 5), (2, 2)),
                Layer(32, 48, (4, 3), (2, 2)),
                Layer(48, 32, (3, 3), (1, 2)),
            ]
        )
        self.across = Layer(32 * ((N_CHANNELS + 7) // 8), _HIDDEN)
        self.norm, self.onward = nn.LayerNorm(_HIDDEN), Recurrence(_HIDDEN)
        self.evidence, self.attention = Layer(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _HEADS)
        self.verdict = nn.Sequential(Layer(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 4))

    def forward(self, levels: Tensor) -> Tensor:
        """From (n_scenes, n_frames, N_CHANNELS) to (n_scenes, 4).

        The outputs are C50 in dB, the log of the reverberation time, and the log of the mean
        absolute error to be expected of each.
        """
        x = _features(levels)
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)  # for speed
        for layer in self.convolutions:
            x = layer(x).relu_()
        x = self.across(by_step(x, self.across.matrix.shape[1]))
        x = self.onward(self.norm(x).to(x.dtype).transpose(0, 1), None)[0]
        weights = self.attention(x).float().softmax(0).repeat(1, 1, _HIDDEN // _HEADS)
        pooled = (weights * self.evidence(x).relu()).sum(0, keepdim=True)
        with torch.autocast(levels.device.type, enabled=False):
            raw = self.verdict(pooled)[0]
        return raw * raw.new_tensor([10, 1, 1, 1]) + raw.new_tensor([15, 0, 1, -1])

    def export(self) -> bytes:
        return to_onnx(self, {"levels": torch.zeros(1, 100, N_CHANNELS)}, ["room"], {"levels": 1})
