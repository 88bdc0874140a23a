"""The command line: one small file per command. Each imports torch only when it runs."""
