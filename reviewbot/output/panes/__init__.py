"""Gives each agent a terminal pane in cmux or tmux. The entry point is `watch.panes`."""
