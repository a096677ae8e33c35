"""The main job: every judgement on one recording, and its exports."""

from pathlib import Path

DEMO = Path(__file__).with_name("demo.opus")
