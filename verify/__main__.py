import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` puts the working directory on the path, where a bounds.py of the user's would hide ours.
    if Path(sys.path[0]) == Path.cwd() != Path(__file__).resolve().parents[1]:
        del sys.path[0]

    from verify.cli import main

    main()
