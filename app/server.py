"""One API process: `python -m app.server FD`, on a listening socket that the supervisor holds."""

import socket
import sys

import uvicorn

from app.connections import BoundedProtocol
from app.main import create_app
from store.logs import configure_logging
from store.runtime import configure_process
from store.settings import Settings


def main() -> None:
    settings = Settings()
    configure_process(settings)
    configure_logging(settings.log_level)
    config = uvicorn.Config(
        create_app(settings),
        http=BoundedProtocol,
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a front end's, which would otherwise reuse a closed connection
        timeout_graceful_shutdown=5,  # an open event stream never ends by itself
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
