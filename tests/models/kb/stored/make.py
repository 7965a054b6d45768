"""Made layered.tar.xz, in a checkout of commit ada60d0. It is a record: do not make it anew."""

import tarfile
import tempfile
from pathlib import Path

from newslink.models.kb import block_alias, build_kb, pin_alias
from newslink.models.kb.entities import Alias, EntityRecord
from newslink.models.kb.priors import with_counts
from newslink.models.kb.segment import write_segment
from newslink.models.kb.versions import publish, writing

# Every name has a count, as in `world`, so that the list becomes a layer over these.
SHIPPED = [
    EntityRecord("Norco", "Norco", "ORG", "shipping company", 9e5, aliases=(Alias("诺科"),)),
    EntityRecord("Vega", "Vega", "ORG", "rock band", 8e5),
    EntityRecord("Tarn", "Tarn", "LOC", "town in Ohio", 7e5),
]
LIST = """id,name,type,same_as,ticker,country,latitude,longitude
mine,Norco Ltd,ORG,,NRC,Norway,60.4,5.3
band,Vega,ORG,Vega,,,,
"""

with tempfile.TemporaryDirectory() as folder:
    base, kb, mine = (Path(folder, name) for name in ("base", "kb", "mine.csv"))
    with writing(base) as scratch:
        digest = write_segment(scratch / "s", map(with_counts, SHIPPED), counts_all_names=True)
        publish(base, [], scratch / "s", digest)
    mine.write_text(LIST)
    build_kb([base, mine], kb)
    pin_alias(kb, "mine", "the shipper")
    block_alias(kb, "Tarn", "Tarn Air")
    with tarfile.open(Path(__file__).with_name("layered.tar.xz"), "w:xz") as archive:
        archive.add(kb, "kb")
