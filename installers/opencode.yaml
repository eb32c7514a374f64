title: OpenCode
detect:
  programs: [opencode]
  paths: [.opencode, opencode.json, opencode.jsonc, "${XDG_CONFIG_HOME:-~/.config}/opencode"]
afterwards: Restart OpenCode, which loads plugins when it starts.

files:
  # The user's file is left alone: creating it would hide ~/.claude/CLAUDE.md. The prompt hook sends the rules.
  - project: AGENTS.md
    instructions: true

  # OpenCode reads CLAUDE.md only while there is no AGENTS.md.
  - project: .opencode/opencode.json
    if_written: CLAUDE.md
    unless_written: AGENTS.md
    merge:
      $schema: https://opencode.ai/config.json
      instructions: [CLAUDE.md]

  - project: .agents/skills
    user: ~/.agents/skills
    skills: true

  - project: .opencode/plugins/kbhooks.js
    user: ${XDG_CONFIG_HOME:-~/.config}/opencode/plugins/kbhooks.js
    template: opencode.js.j2
    fires: true

  - option: mcp
    project: .opencode/opencode.json
    user: ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json
    merge:
      # OpenCode would write this key itself.
      $schema: https://opencode.ai/config.json
      mcp:
        kbhooks: {type: local, command: [kbhooks, mcp]}
