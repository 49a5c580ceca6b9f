"""The ``sklearn-uff`` command: from a file to a report, in a terminal or a browser."""

__all__: list[str] = []
