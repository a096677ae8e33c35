"""The four-word task, run through both recognisers with each voice left out in turn."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from earwise.ear.efferent import EfferentLoop
from earwise.phones.fitting import Example
from earwise.phones.lexicon import Lexicon, words_of
from earwise.phones.recogniser import Recogniser, adapted_to, adapting_examples
from earwise.reverb.context import Metric
from earwise.reverb.selection import Selector, context_value
from earwise.reverb.stimuli import Carrier, place_of, watkins_room
from earwise.sound.samples import RATE_HZ
from earwise.sound.sound import Sound
from earwise.studies.poster_tables import CONDITIONS, WORDS
from earwise.studies.sir_stir import Item

ESTIMATED, BY_TAILS, ORACLE = (f"Near/far, α {how}" for how in ("by ratio", "by tails", "given"))
ON_TEST_MATERIAL, EFFERENT = "Near/far, α by ratio, adapted on the test material", "Efferent"
_METRICS: dict[str, Metric] = {ESTIMATED: "mean-to-peak", BY_TAILS: "tails"}
_SPEEDS = (1, 0.92, 1.08)  # at which the other voices are adapted to: each stands for three
_MOST_ADAPTING = 160  # utterances, so that time grows only in step with the number of voices


def four_words(
    items: Sequence[Item],
    rooms: Mapping[str, Sound],
    low_pass_hz: float,
    lexicon: Lexicon,
    advance: Callable[[], None],
) -> dict[str, np.ndarray]:
    """Each recogniser's table, laid out as the poster's. Calls `advance` after each voice."""

    def render(carrier: Carrier, context: Sound, test: Sound) -> Sound:
        wet = carrier.in_rooms(context, test, low_pass_hz=low_pass_hz)
        return Sound(wet.samples[:, : carrier.sound.samples.shape[1]], RATE_HZ)

    heard = [[render(item.carrier, rooms[c], rooms[t]) for c, t in CONDITIONS] for item in items]
    variants = [[(near, far)] for near, _, far in heard]
    for seed, speed in enumerate(_SPEEDS[1:], 1):
        others = [watkins_room(distance, seed=seed) for distance in ("near", "far")]
        for item, pairs in zip(items, variants, strict=True):
            faster = _at_speed(item.carrier, speed)
            near, far = (render(faster, room, room) for room in others)
            pairs.append((near, far))
    values = {
        metric: np.array(
            [
                [context_value(sound, item.carrier.start_s, metric) for sound in (near, far)]
                for item, (near, _, far) in zip(items, heard, strict=True)
            ]
        )
        for metric in _METRICS.values()
    }

    bases = {ESTIMATED: Recogniser.default("near-far"), EFFERENT: Recogniser.default("efferent")}

    @functools.cache
    def examples(kind: str, i: int) -> Sequence[Example]:
        said = [(pair[0] if kind == EFFERENT else pair, items[i].text) for pair in variants[i]]
        return adapting_examples(bases[kind], said, WORDS, lexicon)

    def adapted(kind: str, known: np.ndarray) -> Recogniser:
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(known))[:_MOST_ADAPTING]
        return adapted_to(bases[kind], [each for i in chosen for each in examples(kind, i)])

    tables: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, 4, 4), dtype=int))
    voices = np.array([item.voice for item in items])
    knows_all = adapted(ESTIMATED, np.ones(len(items), dtype=bool))
    for voice in np.unique(voices):
        known = voices != voice
        selecting, efferent = adapted(ESTIMATED, known), adapted(EFFERENT, known)
        selectors = {
            n: Selector.from_values(*values[m][known].T, metric=m) for n, m in _METRICS.items()
        }
        for i in np.flatnonzero(~known).tolist():
            item = items[i]
            place = place_of(item.word, item.text)
            words = ["|".join(w) for w in words_of(item.text)]
            text = " ".join([*words[:place], "|".join(WORDS), *words[place + 1 :]])
            for condition, sound in enumerate(heard[i]):
                is_near = CONDITIONS[condition][0] == "near"
                alphas = {n: s.alpha(sound, item.carrier.start_s) for n, s in selectors.items()}
                runs = {name: (selecting, alpha, 0.0) for name, alpha in alphas.items()} | {
                    ORACLE: (selecting, np.array(is_near), 0.0),
                    ON_TEST_MATERIAL: (knows_all, alphas[ESTIMATED], 0.0),
                    EFFERENT: (efferent, np.array(1), 0.0 if is_near else EfferentLoop.far_db),
                }
                for name, (recogniser, alpha, db) in runs.items():
                    found = recogniser.align(
                        sound, text, alpha=alpha, attenuation_db=db, lexicon=lexicon
                    )
                    answer = WORDS.index(found.words[place].label)
                    tables[name][condition, WORDS.index(item.word), answer] += 1
        advance()
    return dict(tables)


def _at_speed(carrier: Carrier, speed: float) -> Carrier:
    sound = Sound(carrier.sound.samples, RATE_HZ * speed)
    times_s = np.array([carrier.start_s, carrier.vowel_s, carrier.end_s]) / speed
    return Carrier(sound, *np.minimum(times_s, sound.duration_s)).resample(RATE_HZ)
