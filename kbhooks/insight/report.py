"""The report: one HTML page that needs nothing but itself."""

import base64
import hashlib
import json
import os
import shlex
from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any

import jinja2
from markupsafe import Markup

from kbhooks.core.errors import KbError
from kbhooks.core.files import write_atomic
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import one_line, printable
from kbhooks.insight import plots
from kbhooks.insight.counts import NOISY_A_DAY
from kbhooks.insight.stats import stats
from kbhooks.labels.label import LABELS, Label, Labeller
from kbhooks.project.project import Project
from kbhooks.recall.catalog import visible
from kbhooks.records.dates import iso_date
from kbhooks.records.kinds import KINDS
from kbhooks.records.record import Record

# The page holds this much of the records' bodies in all, shared out evenly.
_BODIES_CHARS = 4_000_000
_FIELD_CHARS = 400
# Masking reads past a cut, or a secret that the cut runs through would not be known for one.
_OVERREAD_CHARS = 200
_LISTED = 5


def write_report(
    project: Project, output: str | None, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """By default the page goes into the state folder, which Git ignores."""
    if output and os.path.isdir(output):
        raise KbError(
            f"{output} is a folder", f"kbhooks report --output {shlex.quote(os.path.join(output, 'kb.html'))}"
        )
    try:
        path = os.path.realpath(output) if output else project.local_path("report.html")
        page, count = _render(project, progress)
        _write(path, page.encode("utf-8", "replace"))
    except OSError as error:
        raise KbError(
            f"the report could not be written: {error.strerror or error}",
            "kbhooks report --output FILE    # somewhere writable",
        ) from None
    return {"path": path, "records": count}


def _write(path: str, page: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe must not be replaced by a file.
        with open(path, "wb") as stream:
            stream.write(page)
    else:
        write_atomic(path, page, mode=0o600, durable=False)


def _render(project: Project, progress: Callable[[int, int], None]) -> tuple[str, int]:
    everything = visible(project)
    records = sorted(everything.live(), key=lambda record: record.date, reverse=True)
    usage = stats(project, records)
    uses = {row["id"]: row for row in usage["records"]}
    labeller, rows = Labeller(project, everything.is_live), []
    for record in records:
        row = _row(record, labeller.label(record), project, _BODIES_CHARS // len(records))
        rows.append(
            row | {name: uses.get(record.id, {}).get(name, 0) for name in ("recalled", "reused", "fired")}
        )
        progress(len(rows), len(records))

    today = date.today()
    labels, kinds = Counter(row["label"] for row in rows), Counter(row["kind"] for row in rows)
    by_use = sorted(rows, key=lambda row: -(row["recalled"] + row["reused"] + row["fired"]))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kbhooks.templates", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (environment.get_template(name).render() for name in ("style.css.j2", "script.js.j2"))
    page = environment.get_template("page.html.j2").render(
        name=one_line(os.path.basename(project.root)),
        today=today,
        total=len(rows),
        retired=len(everything.records) - len(rows),
        labels={name: labels[name] for name in LABELS},
        kinds={name: kinds[name] for name in KINDS},
        doubtful=[row for row in by_use if row["label"] in ("failing", "stale")][:_LISTED],
        waiting=[row for row in by_use if row["label"] in ("verified", "unverified")][:_LISTED],
        usage=usage,
        noisy_a_day=NOISY_A_DAY,
        growth=plots.growth([iso_date(record.text("created")) or record.date for record in records], today),
        daily=plots.daily_use(usage["recalled_per_day"], usage["reused_per_day"], today),
        # With no `<` left in it, no note can end the element that holds the data.
        data=Markup(json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'",
    )
    return page, len(rows)


def _row(record: Record, label: Label, project: Project, body_chars: int) -> dict[str, Any]:
    return {
        "id": printable(record.id),
        "word": shlex.quote(printable(record.id)),
        "kind": record.kind,
        "label": label.name,
        "detail": _shown(label.detail, _FIELD_CHARS),
        "title": _shown(record.title, _FIELD_CHARS),
        "summary": _shown(record.summary, _FIELD_CHARS),
        "tags": _shown(", ".join(record.tags), _FIELD_CHARS),
        "body": _shown(record.body.strip(), body_chars),
        "path": printable(project.display(record.path)),
        "date": record.date,
    }


def _shown(text: str, limit: int) -> str:
    text = mask_secrets(printable(text[: limit + _OVERREAD_CHARS]))
    return text[:limit] + "…" if len(text) > limit else text


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
