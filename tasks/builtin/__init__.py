"""The built-in tasks. Each module here is imported on first use, and registers what it declares."""

from humanscope.tasks.definition import TASKS

# Whichever module is imported first, all of them are registered as built in.
TASKS.built_in()
