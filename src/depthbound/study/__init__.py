"""What a study is: its config, its cases and their ids."""
