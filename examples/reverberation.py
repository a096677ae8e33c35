"""Compensation for reverberation (Beeston, Brown and Watkins): "stir" in a far room sounds like
"sir", unless the words around it are far too."""

from pathlib import Path

import earwise
import earwise.studies

folder = Path(earwise.studies.__file__).with_name("utterances")
sir, stir = (
    earwise.Carrier.aligned(
        folder / f"rms-carrier-{word}.opus", f"OK, next you'll get {word} to click on", word
    )
    for word in ("sir", "stir")
)
found = earwise.category_boundaries(sir, stir)
print("Where the model stops hearing 'sir', in 11 steps towards 'stir':")
for context, word in (("near", "near"), ("near", "far"), ("far", "far")):
    print(f"  {context} context, {word} word: {found.boundary[context, word, False]:.1f}")

near, far = earwise.watkins_room("near"), earwise.watkins_room("far")
stir.in_rooms(near, far).save("far-stir-in-a-near-sentence.wav")
