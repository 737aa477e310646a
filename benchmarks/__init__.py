"""Times normcheck, the floors and the peer side by side. See docs/speed.md."""
