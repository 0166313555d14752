"""The renderers that limn is measured against, and the tools that go with them."""
