"""The Playground page: its state, its controls and its panels."""
