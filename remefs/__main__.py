import sys

from remefs.cli import main

sys.exit(main())
