"""What was heard, in plain words."""

from typing import TYPE_CHECKING

from earwise.listening.digest import clock
from earwise.noise.intrusiveness import Noise
from earwise.noise.score import category
from earwise.reverb.hearing import DRIEST_DB
from earwise.reverb.room import Room
from earwise.speech.found import Speech

if TYPE_CHECKING:
    from earwise.listening.listen import Listening

_BASES = {
    "speech": "calibrated on the speech",
    "full scale": "calibrated by the full scale given",
    "known level": "calibrated by the level given",
    "assumed": "calibration assumed, for lack of speech",
}
_AGAINST_SPEECH = {  # by the least SNR in dB
    20: "far below the speech",
    10: "well below the speech",
    3: "a little below the speech",
    -3: "about as strong as the speech",
}


def verdict(result: "Listening") -> str:
    """A sentence each on the speech, the noise and the room."""
    speech, noise, room = result.speech, result.noise, result.room
    share, whole = speech.speech_s / speech.duration_s, "this recording"
    if result.part:
        whole = (
            f"the part from {clock(speech.start_s)} to {clock(speech.start_s + speech.duration_s)}"
        )
    amount = "under 1%" if share < 0.01 else f"{share:.0%}"
    said = [f"Speech fills {amount} of {whole}." if share else f"No speech was found in {whole}."]
    if noise.intrusiveness is not None:
        beside = ""
        if noise.snr_db is not None:
            fitting = (text for least, text in _AGAINST_SPEECH.items() if noise.snr_db >= least)
            beside = f", and {next(fitting, 'stronger than the speech')}"
        if noise.calibration and noise.calibration.basis == "assumed":
            beside = ", if it was recorded at a usual level"
        subject = "The noise is"
        if noise.measured_in == "floor":
            subject = "With no pauses to hear it in, a steady noise is at worst"
        said.append(f"{subject} {category(noise.intrusiveness)}{beside}.")
    if room.category:
        said.append(f"The room is {room.category}.")
    return " ".join(said)


def findings(result: "Listening") -> list[list[str]]:
    """For the speech, the noise and the room: a headline, and any details."""
    speech = [f"Speech {_amount(result.speech)}"]
    if not result.speech.segments:
        speech = [f"No speech in {clock(result.duration_s)}"]
    for number, own in enumerate(result.speech.channels, 1):
        speech.append(f"Channel {number}: {_amount(own) if own.segments else 'none'}")
    return [speech] if result.speech_only else [speech, _noise(result.noise), _room(result.room)]


def _amount(speech: Speech) -> str:
    count = len(speech.segments)
    return (
        f"for {clock(speech.speech_s)} of {clock(speech.duration_s)} "
        f"({speech.speech_s / speech.duration_s:.0%}), in {count:,} segment{'s' * (count > 1)}"
    )


def _noise(noise: Noise) -> list[str]:
    if noise.intrusiveness is None or noise.calibration is None:
        return ["The noise cannot be measured"]
    headline = f"Noise {noise.intrusiveness:.1f} of 5: {category(noise.intrusiveness)}"
    if noise.worst_s:
        headline += f", worst at {clock(noise.worst_s[0])}"
    figures = [f"{noise.level_dba:.0f} dB(A)"]
    figures += [] if noise.spikes_per_s is None else [f"{noise.spikes_per_s:,.0f} spikes/s"]
    figures += [] if noise.loudness_sone is None else [f"{noise.loudness_sone:.1f} sone"]
    figures += [] if noise.snr_db is None else [f"SNR {round(noise.snr_db)} dB"]
    lines = [headline, f"{', '.join(figures)}; {_BASES[noise.calibration.basis]}"]
    if noise.measured_in == "floor":
        lines.append(
            "With no pauses, this is the floor under the speech: a steady noise is at most this"
        )
    return lines


def _room(room: Room) -> list[str]:
    if room.c50_db is None:
        return ["The room cannot be judged"]
    figures = [f"C50 {round(room.c50_db)} dB" + " or more" * (room.c50_db >= DRIEST_DB)]
    figures += [] if room.rt60_s is None else [f"reverberation time {room.rt60_s:.1f} s"]
    return [f"Room {room.category}: {', '.join(figures)}"]
