"""The whole page: what its top says, and the templates filled in."""

import base64
import hashlib
import json
import os
from collections.abc import Callable
from datetime import date
from typing import Any

import jinja2
from markupsafe import Markup

from kbhooks.insight.counts import NOISY_A_DAY
from kbhooks.insight.page import plots
from kbhooks.insight.page.markup import address, shown
from kbhooks.insight.page.rows import DOUBTFUL, MARKS, NEW, Row, Rows
from kbhooks.insight.stats import stats
from kbhooks.labels.label import LABELS
from kbhooks.project.project import Project
from kbhooks.recall.catalog import visible
from kbhooks.records.kinds import KINDS


def document(project: Project, progress: Callable[[int, int], None]) -> tuple[bytes, int]:
    """The page, and the number of records on it."""
    everything, today = visible(project), date.today()
    records = everything.live()
    usage = stats(project, records)
    maker, rows = Rows(project, records, everything.is_live, usage["records"], today), list[Row]()
    for record in records:
        rows.append(maker.row(record))
        progress(len(rows), len(records))
    rows.sort(key=lambda row: (row.get("changed", ""), row.get("created", "")), reverse=True)
    rows.sort(key=lambda row: (row["label"] != "failing", row["label"] != "stale"))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kbhooks.templates", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"address": address, "shown": shown}
    style, script = (environment.get_template(name).render() for name in ("style.css.j2", "script.js.j2"))
    page = environment.get_template("page.html.j2").render(
        name=os.path.basename(project.root),
        today=today,
        total=len(rows),
        retired=len(everything.records) - len(rows),
        cut=sum("cut" in row for row in rows),
        body_chars=maker.body_chars,
        facets=_facets(rows),
        **_highlights(rows, usage),
        usage=usage,
        noisy_a_day=NOISY_A_DAY,
        growth=plots.growth([row.get("created", "") for row in rows], today),
        daily=plots.daily_use(usage["recalled_per_day"], usage["reused_per_day"], today),
        data=_script_data(rows),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'",
    )
    return page.encode("utf-8", "replace"), len(rows)


def _facets(rows: list[Row]) -> dict[str, list[str]]:
    """The filters that some record passes."""
    labels, kinds = ({row[field] for row in rows} for field in ("label", "kind"))
    marks = {mark for row in rows for mark in row.get("marks", ())}
    return {
        "label": [name for name in reversed(LABELS) if name in labels],
        "kind": [name for name in KINDS if name in kinds],
        "only": [name for name in MARKS if name in marks],
    }


def _highlights(rows: list[Row], usage: dict[str, Any]) -> dict[str, list[Row]]:
    def most(field: str) -> list[Row]:
        return sorted((row for row in rows if field in row), key=lambda row: row[field], reverse=True)

    return {
        "met": most("met_again"),
        "unrecorded": [failure for failure in usage["repeated_failures"] if not failure["record"]],
        "earning": most("helped"),
        "doubtful": [row for row in rows if row["label"] in DOUBTFUL],
        "new": [row for row in most("created") if NEW in row.get("marks", ())],
    }


def _script_data(rows: list[Row]) -> Markup:
    """Only `</script` and `<!--` mean anything within a script element, so no record can end it."""
    data = json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
    return Markup(data.replace("</", "<\\/").replace("<!", "\\u003c!"))


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
