title: Any agent that reads AGENTS.md
afterwards: It has the instructions and the skills, but no hooks. Only the Git hook checks its work.

files:
  - project: AGENTS.md
    instructions: true

  - project: .agents/skills
    user: ~/.agents/skills
    skills: true
