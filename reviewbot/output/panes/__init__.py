"""One terminal pane an agent, in cmux or tmux. Start from `watch.panes`."""
