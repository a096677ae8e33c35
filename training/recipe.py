"""The distribution of scenes that the default detector learns from."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, unit_level
from earwise.sound.scenes import Scene, Talk, babble, excerpt, mix, pick, take_turns
from earwise.sound.synthetic import scatter, steady, synthetic_noise
from earwise.sound.variations import (
    at_speed,
    equalise,
    faster,
    log_uniform,
    wander,
)
from training.channels import random_band
from training.corpus import Item
from training.voices import at_tempo, pauses, whispered, without_breaths

Rng = np.random.Generator

# Shares of the noise, by family; any other family of recordings gets `_OTHER_SHARE`.
_SHARES = {"synthetic": 13, "babble": 17, "crowd": 8, "music": 13, "instruments": 5, "effects": 6,
           "steady": 7, "fluctuating": 16, "impulsive": 9, "animal": 11, "pauses": 3}  # fmt: skip
_OTHER_SHARE = 10
_CROWDS, _CROWD_FRAMES = 600, 3000
_PAIRED, _SPARE = 3, 2 * RATE_HZ
_SNRS_DB, _SNR_SHARES = [(-15, 2), (2, 18), (18, 50), (200, 200)], [0.61, 0.24, 0.13, 0.02]


class Urn:
    """Draws items with the given weights."""

    def __init__(self, items: Sequence, weights: Sequence[float]) -> None:
        self.items, self.edges = items, np.cumsum(weights)

    def draw(self, rng: Rng) -> Any:
        return self.items[np.searchsorted(self.edges, rng.random() * self.edges[-1])]


def _part(talk: Talk, rng: Rng) -> Talk:
    return talk.phrase(rng, pick([1, 3, 5], rng)) if rng.random() < 0.8 else talk


def _speed(rng: Rng) -> float:
    """Mostly within the range of adults; sometimes as high as a small child, or very deep."""
    choice = rng.random()
    return (
        1 if choice < 0.25 else log_uniform(rng, *((0.84, 1.25) if choice < 0.9 else (0.72, 1.65)))
    )


class Recipe:
    """Turns recordings into as many different scenes as are wanted."""

    def __init__(
        self, speech: list[Item[Talk]], noises: list[Item[np.ndarray]], rooms: list[np.ndarray]
    ) -> None:
        rng = np.random.default_rng(0)
        self.rooms = rooms
        speech = [Item(without_breaths(item.sound), item.group, item.name) for item in speech]

        # A talker or a noise counts by the square root of its length: variety matters most.
        self.talkers = defaultdict(list)
        for item in speech:
            self.talkers[item.group].append(item.sound)
        totals = {name: sum(len(t.labels) for t in said) for name, said in self.talkers.items()}
        self.voiced = Urn(speech, [len(i.sound.labels) / totals[i.group] ** 0.5 for i in speech])
        drawn = [self.voiced.draw(rng).sound.phrase(rng) for _ in range(min(len(speech), 4000))]
        drawn = [talk for talk in drawn if talk.labels.sum() >= 20]
        self.retimed = [at_tempo(talk, log_uniform(rng, 0.5, 1.4)) for talk in drawn]
        self.whispers = [whispered(talk, rng) for talk in drawn[::3]]

        families = defaultdict(list)
        for noise in noises:
            families[noise.group].append(noise.sound)
        families["babble"] += [self._crowd(rng) for _ in range(min(len(speech), _CROWDS))]
        for said in self.talkers.values():  # each talker's own breaths and room
            if between := [pause for talk in said[:40] for pause in pauses(talk)]:
                families["pauses"].append(unit_level(np.hstack(between)))
        self.noises = {f: Urn(s, np.sqrt([len(x) for x in s])) for f, s in families.items()}
        names = ["synthetic", *families]
        self.families = Urn(names, [_SHARES.get(name, _OTHER_SHARE) for name in names])

    def scenes(self, n_frames: int, rng: Rng) -> Iterator[Scene]:
        """Every pairing of three conversations and three noises, heard in one place.

        Making the sounds is most of the work. Each pairing has its own SNR and alignment.
        """
        n, band_hz = n_frames * HOP, random_band(rng)
        room = self._room(rng) if rng.random() < 0.4 else None
        noises, talks = [], []
        for _ in range(_PAIRED):
            noise = self.background(n + _SPARE, rng)
            if room is not None and rng.random() < 0.4:
                noise = reverberate(noise, room)
            noises.append(equalise(noise, rng, pick([0, 3, 5, 7], rng), band_hz))
            talk = self._talk(n_frames, rng)
            heard = equalise(talk.samples, rng, pick([0, 2, 4, 5], rng), band_hz)
            talks.append(Talk(heard if room is None else reverberate(heard, room), talk.labels))
        for talk, whole in itertools.product(talks, noises):
            noise, choice = excerpt(whole, n, rng), rng.random()
            if choice < 0.1:
                yield mix(Talk(np.zeros(n, np.float32), np.zeros(n_frames, bool)), noise, 0)
            elif choice < 0.15 and talk.labels.any():
                yield self._with_crosstalk(talk, noise, rng)
            else:
                yield mix(talk, noise, rng.uniform(*_SNRS_DB[rng.choice(4, p=_SNR_SHARES)]))

    def background(self, n: int, rng: Rng) -> np.ndarray:
        """One to three noises, sometimes over a faint steady one."""
        noise = self._noise(n, rng)
        for chance in (0.4, 0.1):
            if rng.random() < chance:
                noise += self._noise(n, rng) * 10 ** (rng.uniform(-20, 0) / 20)
        if rng.random() < 0.3:
            noise += steady(n, rng) * 10 ** (rng.uniform(-50, -15) / 20)
        return noise

    def _with_crosstalk(self, talk: Talk, noise: np.ndarray, rng: Rng) -> Scene:
        """Add a voice 35 dB or more below the talker. As in the energy labels, it is not speech."""
        below_db = rng.uniform(35, 50)
        voice = take_turns(self.voice(rng), len(talk.labels), rng, level_sd_db=1)
        far = equalise(reverberate(voice.samples, self._room(rng)), rng, 5)
        far *= 10 ** (-below_db / 20) * talk.level / (Talk(far, voice.labels).level or 1)
        scene = mix(talk, noise, below_db + rng.uniform(-8, 15))
        gain = Talk(scene.speech, talk.labels).level / talk.level
        return Scene(scene.speech, scene.noise + gain * far, talk.labels)

    def _utterance(self, rng: Rng, whispering: float = 0) -> Talk:
        """Something said by anyone."""
        if rng.random() < whispering:
            talk = pick(self.whispers, rng)
        elif rng.random() < 0.25:
            talk = pick(self.retimed, rng)
        else:
            talk = _part(self.voiced.draw(rng).sound, rng)
        return at_speed(talk, _speed(rng))

    def voice(self, rng: Rng) -> Callable[[], Talk]:
        """Who speaks in a conversation: one talker throughout, or a new one at each turn."""
        if rng.random() < 0.35:
            said, speed = self.talkers[self.voiced.draw(rng).group], _speed(rng)
            return lambda: at_speed(_part(pick(said, rng), rng), speed)
        whispering = rng.choice([0, 0.3, 1], p=[0.9, 0.05, 0.05])
        return lambda: self._utterance(rng, whispering)

    def _talk(self, n_frames: int, rng: Rng) -> Talk:
        """One conversation, or two that overlap; some began before the scene did."""
        lead = pick([0, 0, 100, 200], rng)
        samples, labels = np.zeros(n_frames * HOP, np.float32), np.zeros(n_frames, bool)
        for gain in [1] if rng.random() < 0.88 else [1, log_uniform(rng, 0.25, 1)]:
            talk = take_turns(
                self.voice(rng),
                lead + n_frames,
                rng,
                mean_pause_s=pick([0.1, 0.4, 0.9, 0.9, 1.5, 3], rng),
                level_sd_db=pick([1.5, 3.5, 3.5, 5, 9], rng),
            )
            samples += gain * talk.samples[lead * HOP :]
            labels |= talk.labels[lead:]
        return Talk(samples, labels)

    def _room(self, rng: Rng) -> np.ndarray:
        if not self.rooms or rng.random() < 0.5:
            rt60_s, tail_db = log_uniform(rng, 0.15, 1.8), rng.uniform(-12, 12)
            return synthetic_room(rng, RATE_HZ, rt60_s=rt60_s, tail_db=tail_db)
        room = faster(pick(self.rooms, rng), log_uniform(rng, 0.8, 1.25)).copy()
        if rng.random() < 0.5:  # the same space, nearer and better damped
            room *= np.exp(-np.arange(len(room)) / RATE_HZ * rng.uniform(0, 12))
            room[60:] *= log_uniform(rng, 0.3, 1.5)
        return room

    def _crowd(self, rng: Rng) -> np.ndarray:
        """A murmur: two groups of talkers, at different distances."""
        n_each = int(log_uniform(rng, 3, 16))
        spread_db = rng.uniform(1, 2.5 if n_each < 5 else 5)
        total = np.zeros(_CROWD_FRAMES * HOP, np.float32)
        for _ in range(2):
            group = babble(lambda: self._utterance(rng), _CROWD_FRAMES, rng, n_each, spread_db)
            total += group if rng.random() < 0.15 else reverberate(group, self._room(rng))
        return unit_level(total)

    def _recorded(self, family: str, n: int, rng: Rng) -> np.ndarray:
        reach = 1.15 if family == "babble" else pick([1, 1.3, 1.3, 1.9], rng)
        speed = log_uniform(rng, 1 / reach, reach)
        samples = excerpt(self.noises[family].draw(rng), int(n * speed) + 2, rng)
        samples = faster(samples, speed)
        return samples[:n][::-1] if rng.random() < 0.15 else samples[:n]

    def _noise(self, n: int, rng: Rng) -> np.ndarray:
        family = self.families.draw(rng)
        if family == "synthetic":
            return unit_level(synthetic_noise(n, rng))
        choice = rng.random()
        if choice < 0.12 and family not in ("babble", "crowd"):  # separate events

            def event() -> np.ndarray:
                samples = self._recorded(family, int(log_uniform(rng, 0.15, 3) * RATE_HZ), rng)
                return samples * np.hanning(len(samples)) ** rng.uniform(0.05, 0.7)

            return unit_level(scatter(n, rng, event, log_uniform(rng, 0.6, 4)))
        noise = unit_level(self._recorded(family, n, rng))
        if choice > 0.93:  # one noise gives way to another
            edit = rng.integers(n)
            noise[edit:] = self._noise(n, rng)[edit:] * log_uniform(rng, 0.05, 3)
        elif choice > 0.8:
            noise *= np.exp(wander(n, rng, log_uniform(rng, 0.2, 3)) * rng.uniform(0.1, 0.6))
        return unit_level(noise)
