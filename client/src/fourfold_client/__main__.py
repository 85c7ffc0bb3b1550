import sys

from fourfold_client._cli import main

sys.exit(main())
