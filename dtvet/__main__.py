"""`python -m dtvet` is the `dtvet` command."""

from dtvet.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
