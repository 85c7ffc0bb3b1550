"""Settings, one topic a module. Each comes from the environment (see docs/settings.md); none touches the disk."""

# isort: skip_file
from .core import *
from .database import *
from .web import *
from .tasks import *
from .mail import *
from .processes import *
from .signin import *
from .evidence import *
from .notifications import *
from .logs import *
