from pathlib import Path

TINY = Path(__file__).with_name("tiny.toml")
