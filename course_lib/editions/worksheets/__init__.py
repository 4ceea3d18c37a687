"""The `worksheet` command: homework for paper, Moodle and Canvas."""
