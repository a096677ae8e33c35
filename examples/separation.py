"""Sparse separation (Pearlmutter, Asari and Zador): a head's filters tag each talker's place."""

import earwise
from earwise.studies.phonetics import SHIPPED

talkers = [SHIPPED / "awb-1.opus", SHIPPED / "slt-2.opus"]
scene = earwise.render(talkers, [-45, 60], ears="both")
result = earwise.separate(scene.mixture)

for number, source in enumerate(result.sources, 1):
    source.save(f"talker-{number}.wav")
    quality_db = max(earwise.si_sdr_db(source, truth) for truth in scene.sources)
    print(f"Talker {number}: {quality_db:.0f} dB above what is left of the other")
