"""`python -m sylvite`."""

from _sylvite_command import main

if __name__ == "__main__":
    main()
