"""The main job: its plan, its stages and its folder. Each stage calls a public function."""
