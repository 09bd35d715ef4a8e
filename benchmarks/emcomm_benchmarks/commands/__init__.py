"""The subcommands of ``emcomm``. Each imports its heavy libraries only when it runs."""
