"""What other packages may import, divided so that a quick command loads only the part that it needs."""
