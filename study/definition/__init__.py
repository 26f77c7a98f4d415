"""What a study is: its settings, its words, and the snapshot that fixes them."""
