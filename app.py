"""The WSGI entry (`app:app`). `python app.py` is the same as `dpsurvey serve`."""

import sys

if __name__ == "__main__":
    from dpsurvey.cli import main

    main(["serve", *sys.argv[1:]])
elif __name__ != "__mp_main__":  # A spawned worker has that name, and makes its own app.
    from dpsurvey.web import create_app

    app = create_app()
