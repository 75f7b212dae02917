import sys

from idiophone.cli import main

sys.exit(main())
