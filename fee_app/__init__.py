"""Everything a person sees: commands, the server and its pages."""
