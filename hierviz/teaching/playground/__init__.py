"""The Playground's scenarios, their links, their fits and their results."""
