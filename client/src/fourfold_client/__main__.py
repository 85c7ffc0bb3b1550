import sys

from fourfold_client.cli import main

sys.exit(main())
