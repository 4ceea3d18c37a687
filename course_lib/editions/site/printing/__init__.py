"""The site on paper: one set of notes, without the controls or the instructions to use them."""
