"""``python -m sklearn_uff.app``, for where the script is not on the path."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
