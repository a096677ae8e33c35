"""Machine listening built on models of human hearing.

Names are imported on first use, so that `import earwise` costs nothing.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The public names, one to a line: `_HOMES` is read from this text.
    from earwise import brain as brain
    from earwise.codes.classifier import Classifier as Classifier
    from earwise.codes.cortical import Cortical as Cortical
    from earwise.codes.cortical import cortical as cortical
    from earwise.codes.dictionary import Dictionary as Dictionary
    from earwise.codes.dictionary import learn_dictionary as learn_dictionary
    from earwise.codes.estimators import CombinedAdaptation as CombinedAdaptation
    from earwise.codes.estimators import GaborRetuning as GaborRetuning
    from earwise.codes.estimators import LinearPlasticity as LinearPlasticity
    from earwise.codes.kernels import Kernels as Kernels
    from earwise.codes.learning import learn_kernels as learn_kernels
    from earwise.codes.sparse import SparseCoder as SparseCoder
    from earwise.codes.spikes import SpikeCode as SpikeCode
    from earwise.codes.spikes import spike_code as spike_code
    from earwise.codes.strfs import Strfs as Strfs
    from earwise.ear.efferent import EfferentLoop as EfferentLoop
    from earwise.ear.excitation import Excitation as Excitation
    from earwise.ear.excitation import drnl as drnl
    from earwise.ear.level import Level as Level
    from earwise.ear.level import sound_level as sound_level
    from earwise.ear.loudness import Loudness as Loudness
    from earwise.ear.loudness import loudness as loudness
    from earwise.ear.spectrogram import Spectrogram as Spectrogram
    from earwise.ear.spectrogram import auditory_spectrogram as auditory_spectrogram
    from earwise.errors import EarwiseError as EarwiseError
    from earwise.errors import EarwiseWarning as EarwiseWarning
    from earwise.listening.labels import write_labels as write_labels
    from earwise.listening.listen import Listening as Listening
    from earwise.listening.listen import listen as listen
    from earwise.listening.overview import write_overview as write_overview
    from earwise.listening.report import write_report as write_report
    from earwise.noise.density import Density as Density
    from earwise.noise.density import spike_density as spike_density
    from earwise.noise.intrusiveness import Noise as Noise
    from earwise.noise.intrusiveness import intrusiveness as intrusiveness
    from earwise.phones.lexicon import Lexicon as Lexicon
    from earwise.phones.network import SpeechNetwork as SpeechNetwork
    from earwise.phones.recogniser import Alignment as Alignment
    from earwise.phones.recogniser import Recogniser as Recogniser
    from earwise.phones.structure import PhoneResponses as PhoneResponses
    from earwise.phones.structure import phone_responses as phone_responses
    from earwise.reverb.confusions import phi_squared as phi_squared
    from earwise.reverb.room import Room as Room
    from earwise.reverb.room import reverberation as reverberation
    from earwise.reverb.selection import Selector as Selector
    from earwise.reverb.stimuli import Carrier as Carrier
    from earwise.reverb.stimuli import watkins_room as watkins_room
    from earwise.reverb.templates import category_boundaries as category_boundaries
    from earwise.separation.scoring import si_sdr_db as si_sdr_db
    from earwise.separation.separate import Separation as Separation
    from earwise.separation.separate import separate as separate
    from earwise.separation.waveforms import WaveformModel as WaveformModel
    from earwise.sound.calibration import Calibration as Calibration
    from earwise.sound.cutting import cut as cut
    from earwise.sound.cutting import write_clips as write_clips
    from earwise.sound.cutting import write_joined as write_joined
    from earwise.sound.heads import Head as Head
    from earwise.sound.sound import Sound as Sound
    from earwise.sound.sources import load as load
    from earwise.sound.spatial import render as render
    from earwise.speech.adapting import AdaptedDetector as AdaptedDetector
    from earwise.speech.adapting import adapt as adapt
    from earwise.speech.detect import detect_speech as detect_speech
    from earwise.speech.detector import Detector as Detector
    from earwise.speech.events import Event as Event
    from earwise.speech.events import SpeechEvents as SpeechEvents
    from earwise.speech.events import speech_events as speech_events
    from earwise.speech.found import Speech as Speech
    from earwise.speech.stream import SpeechStream as SpeechStream

_LINES = map(str.split, Path(__file__).read_text("utf-8").splitlines())
_HOMES = {words[3]: words[1] for words in _LINES if words[:1] == ["from"] and "as" in words}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "brain":
        return import_module("earwise.brain")
    if name not in _HOMES:
        raise AttributeError(f"module 'earwise' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
