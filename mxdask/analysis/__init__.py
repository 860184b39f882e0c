"""The main job: every measure with safe defaults, and its findings in plain words."""
