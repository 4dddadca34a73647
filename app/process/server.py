"""One API process: `python -m app.process.server FD`, on a listening socket that the supervisor holds."""

import socket
import sys

import uvicorn
from fastapi import FastAPI

from app.api.main import create_app
from app.process.connections import BoundedProtocol
from runtime.logs import configure_logging
from runtime.process import configure_process
from runtime.settings import Settings


def create_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a front end's, which would otherwise reuse a closed connection
        timeout_graceful_shutdown=5,  # an open event stream never ends by itself
    )
    return uvicorn.Server(config)


def main() -> None:
    settings = Settings()
    configure_process(settings)
    configure_logging(settings.log_level)
    create_server(create_app(settings)).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
