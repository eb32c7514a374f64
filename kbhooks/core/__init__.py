"""What every layer stands on. Importing any module here is cheap enough for a hook."""
