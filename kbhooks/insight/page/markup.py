"""A record's Markdown as HTML that runs nothing, fetches nothing and shows no secret."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import printable
from kbhooks.records.ids import slug
from kbhooks.records.record import Record
from kbhooks.records.visible import endings_of, last_part

_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{1,300}))?\]\](?!\()")
_WEB = ("http://", "https://", "mailto:")


def shown(text: str) -> str:
    return mask_secrets(printable(text))


def address(record_id: str) -> str:
    """`record_id` is as it is shown."""
    return "#record=" + quote(record_id, safe="")


class Renderer:
    def __init__(self, records: list[Record]) -> None:
        """Links lead to these."""
        self._records = records
        # This preset has tables, and takes raw HTML for text.
        self._parser = MarkdownIt("js-default")
        self._parser.inline.ruler.before("link", "wiki_link", self._wiki_link)

    def html(self, record: Record, text: str) -> str:
        """`text` is its body, or the start of it, as it is shown."""
        tokens = self._parser.parse(text, {"record": record})
        if tokens and tokens[0].tag == "h1" and tokens[1].content == record.title:
            del tokens[:3]
        for token in tokens:
            if token.type.startswith("heading_"):
                # The page has the first level, and the record's title the second.
                token.tag = f"h{min(max(int(token.tag[1]) + 1, 3), 6)}"
            elif style := token.attrs.pop("style", ""):
                # The content security policy allows no style attribute.
                token.attrs["class"] = str(style).removeprefix("text-align:")
            elif token.children:
                has_escapes = "\\" in token.content or "&" in token.content
                token.children = [
                    safe for child in token.children for safe in self._safe(record, child, has_escapes)
                ]
        return str(self._parser.renderer.render(tokens, self._parser.options, {})).strip()

    def _safe(self, record: Record, token: Token, has_escapes: bool) -> Iterable[Token]:
        if token.type == "image":
            opening = Token("link_open", "a", 1, attrs={"href": token.attrs["src"]})
            about = shown(unescapeAll(token.content))
            words = Token("text", "", 0, content=f"[image: {about}]" if about else "[image]")
            return *self._safe(record, opening, has_escapes), words, Token("link_close", "a", -1)
        if token.type == "link_open" and not token.meta:
            token.attrs = self._link(record, shown(str(token.attrs["href"])))
        elif has_escapes:
            # `ghp\_...` is a secret only now that its escapes are gone.
            token.content = shown(token.content)
        return (token,)

    def _link(self, record: Record, href: str) -> dict[str, str | int | float]:
        """A link that leads neither to the web nor to a record of the page only names its target."""
        if href.lower().startswith(_WEB):
            return {"href": href, "rel": "noreferrer"}
        target = unquote(href).replace("\\", "/")
        other = self._meant(record, target, is_wiki=False)
        return {"href": address(shown(other.id))} if other else {"title": shown(target)}

    def _wiki_link(self, state: StateInline, silent: bool) -> bool:
        """Brackets that name no record stay as they are: they may be TOML, or a test in Bash."""
        found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
        other = found and self._meant(state.env["record"], found[1], is_wiki=True)
        if not found or not other:
            return False
        if not silent:
            opening = state.push("link_open", "a", 1)
            opening.attrs, opening.meta = {"href": address(shown(other.id))}, {"is_wiki": True}
            state.push("text", "", 0).content = found[2] or found[1]
            state.push("link_close", "a", -1)
        state.pos = found.end()
        return True

    def _meant(self, record: Record, target: str, is_wiki: bool) -> Record | None:
        name, _, place = target.strip().partition("#")
        # A record that has not landed is read from a copy, so its name in the store counts too.
        in_store = (
            record.origin.store,
            posixpath.normpath(posixpath.join(posixpath.dirname(record.name), name)),
        )
        on_disk = os.path.normpath(os.path.join(os.path.dirname(record.path), name))
        ending = "/" + name.lower().lstrip("./").removesuffix(".md")

        def fit(other: Record) -> tuple[bool, ...]:
            return (
                other.path == on_disk or (other.origin.store, other.name) == in_store,
                os.path.splitext(other.path)[0].replace(os.sep, "/").lower().endswith(ending),
                other.origin.store == record.origin.store,
                other.part == slug(place),
            )

        best = max(self._by_name.get(last_part(name), ()), key=fit, default=None)
        return best if best and (is_wiki or any(fit(best)[:2])) else None

    @cached_property
    def _by_name(self) -> dict[str, list[Record]]:
        found = defaultdict(list)
        for record in self._records:
            for name in endings_of(record) | set(map(last_part, record.texts("aliases"))):
                found[name].append(record)
        return found
