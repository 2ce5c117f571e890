"""A run as people and other tools read it: pages, the dashboard, JUnit, Markdown and spans."""
