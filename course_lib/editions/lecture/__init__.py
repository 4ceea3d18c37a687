"""The `lecture` command: slides with a full kernel, served by Voilà."""
