"""The JSON summary that each run leaves."""

from datetime import datetime
from typing import Any

from newslink.transforms.sources.column_report import column_summary
from newslink.transforms.tally import Tally

_WORKER_STAGES = ("load", "read", "chunk", "recognize", "candidates", "link", "decide", "write")
_STAGES = ("start", "plan", *_WORKER_STAGES, "pipeline", "commit")


def summarize(total: Tally, started_at: datetime, seconds: float) -> dict[str, Any]:
    stages = {stage: total.seconds.get(stage, 0.0) for stage in _STAGES}
    return {
        "started_at": started_at.isoformat(),
        "records": total.records,
        "documents": total.documents,
        "rejects": total.rejects.total(),
        "mentions": total.mentions,
        "linked": total.linked,
        "characters": total.characters,
        "rejects_by_reason": dict(total.rejects),
        "warnings": dict(total.warnings),
        **column_summary(total.columns),
        "records_per_second": round(total.records / seconds, 2),
        "reject_rate": total.rejects.total() / max(total.records, 1),
        "link_rate": total.linked / max(total.mentions, 1),
        "seconds": {name: round(value, 3) for name, value in {**stages, "total": seconds}.items()},
    }
