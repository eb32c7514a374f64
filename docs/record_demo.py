"""Run `kbhooks demo` in a terminal, and save what it prints: `python docs/record_demo.py`."""

import io
import os
import sys
from pathlib import Path

import pexpect
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

COLUMNS = 100
SECONDS_A_LINE = 0.4

# Rich's own template fetches a font, which GitHub does not allow an image. The veil dims the lines that are
# still to come, and is lifted once. Where nothing is animated, it is not there.
TEMPLATE = """\
<svg viewBox="0 0 {width} {terminal_height}" xmlns="http://www.w3.org/2000/svg">
<style>
text {{ font: {char_height}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
@keyframes lift {{
  from {{ opacity: .55 }}
  to {{ opacity: .55; transform: translateY(calc({line_height}px * LINES)) }}
}}
@media (prefers-reduced-motion: no-preference) {{ .veil {{ animation: lift DURATION steps(LINES) }} }}
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" rx="8" fill="BACKGROUND"/>
<g transform="translate({terminal_x} 8)">{matrix}</g>
<rect class="veil" y="10" width="100%" height="100%" fill="BACKGROUND" opacity="0"/>
</svg>
"""


def record() -> str:
    terminal = os.environ | {"COLUMNS": str(COLUMNS), "TERM": "xterm", "NO_COLOR": ""}
    demo = pexpect.spawn(
        sys.executable, ["-m", "kbhooks", "demo"], env=terminal, encoding="utf-8", timeout=120
    )
    printed = demo.read().replace("\r\n", "\n")
    if demo.wait() != 0:
        raise SystemExit(printed)
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(f"$ kbhooks demo\n{printed}"))
    lines = printed.count("\n") + 1
    template = TEMPLATE.replace("LINES", str(lines)).replace("DURATION", f"{lines * SECONDS_A_LINE:.0f}s")
    template = template.replace("BACKGROUND", MONOKAI.background_color.hex)
    return console.export_svg(theme=MONOKAI, code_format=template, unique_id="demo")


if __name__ == "__main__":
    Path(__file__).with_name("demo.svg").write_text(record(), encoding="utf-8")
