"""Limits on input, all well above real use. docs/reference/limits.md explains each."""

PAYLOAD_BYTES = 16 * 1024 * 1024
PROMPT_CHARS = 1_000_000
COMMAND_CHARS = 1_000_000
SHELL_DEPTH = 64
NOTE_BYTES = 1024 * 1024
FRONT_MATTER_CHARS = 64 * 1024
YAML_DEPTH = 32
YAML_NODES = 20_000
CONFIG_BYTES = 256 * 1024
EVIDENCE_BYTES = 16 * 1024 * 1024
# Once it is cited, a notebook has room to grow by its outputs.
NOTEBOOK_BYTES = 64 * 1024 * 1024
SOURCE_BYTES = 64 * 1024 * 1024

# What is kept of one removed worktree's uncommitted and ignored files.
KEPT_BYTES = 64 * 1024 * 1024
KEPT_FILES = 10_000
KEPT_DAYS = 30

# Half of the ten seconds after which a runtime gives up on a hook.
HOOK_SECONDS = 5.0
