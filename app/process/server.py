"""One API process: `python -m app.process.server FD`, on a listening socket that the supervisor holds."""

import socket
import sys

import uvicorn

from app.api.main import create_app
from app.process.connections import BoundedProtocol
from runtime.logs import configure_logging
from runtime.process import configure_process
from runtime.settings import Settings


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
