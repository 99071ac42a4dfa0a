"""`python -m fee_app.cli` is `fee`."""

import sys

from fee_app.cli import main

sys.exit(main())
