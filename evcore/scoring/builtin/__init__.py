"""The built-in scorers. Every function in this folder that is marked with `@scorer` is one."""
